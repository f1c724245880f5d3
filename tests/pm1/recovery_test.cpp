// Both stages on a device that errs in any operation, or fails.
#include "jobs/pm1/terms.h"
#include "jobs/rig.h"
#include "pm1/rig.h"
#include "support/catch.h"

namespace gpuowl::pm1 {

namespace {

struct FaultyRig : Rig {
  explicit FaultyRig(Method method) {
    backend = &faulty;
    settings.of<Settings>() = {.memoryBytes = 60 * Residue::byteCount(target().exponent), .method = method};
  }

  static const Target& target() {
    static const Target found = findTarget(4, 700, 1500, 3000);
    return found;
  }
  Json runTarget() {
    return run(target().exponent, {std::max(target().bounds.b1, 100U), target().bounds.b2});
  }

  // The last line that began a stage.
  std::string stageLine() const {
    const std::string text = log.captured();
    const size_t start = text.rfind(text.find(" P2 from") == std::string::npos ? " P1 B1" : " P2 from");
    return start == std::string::npos ? "" : text.substr(start, text.find('\n', start) - start);
  }

  FaultyBackend faulty;
};

}  // namespace

TEST_CASE("a wrong value from any operation, but the terms' own products, loses no factor") {
  const Method method = GENERATE(Method::pairing, Method::polynomial);
  std::mt19937 random(16);
  u32 total = UINT32_MAX;
  u32 noticed = 0;
  constexpr u32 rounds = 24;
  // The first round only counts.
  for (u32 round = 0; round <= rounds; ++round) {
    FaultyRig rig(method);
    const u32 spoiled = round == 0 ? total : random() % total;
    u32 count = 0;
    std::string stage;
    rig.faulty.afterOperation = [&](auto, Engine& exact, Engine::Register target) {
      if (stage.empty() || stage.starts_with(" P1")) stage = rig.stageLine();
      if (stage.empty() || (stage.starts_with(" P2") && target == partRegister)) return;
      if (count++ == spoiled) FaultyBackend::spoil(exact, target);
    };
    const Json result = rig.runTarget();
    CAPTURE(method, spoiled, rig.log.captured());
    REQUIRE(hasFactor(result, FaultyRig::target().factor));
    if (round == 0) total = count;
    noticed += rig.logged("Going back") ? 1 : 0;
  }
  // The others hit values that are not used again.
  CHECK(noticed >= rounds * 3 / 4);
}

TEST_CASE("stage 2 goes on with less memory after the device has failed") {
  FaultyRig rig(GENERATE(Method::pairing, Method::polynomial));
  std::string first;
  rig.faulty.afterOperation = [&](auto, auto&, auto) {
    if (!first.empty() || !rig.stageLine().starts_with(" P2")) return;
    first = rig.stageLine();
    throw RunError("CL_MEM_OBJECT_ALLOCATION_FAILURE");
  };
  CHECK(hasFactor(rig.runTarget(), FaultyRig::target().factor));
  const auto entries = [](const std::string& line) { return std::stoi(line.substr(line.find("with ") + 5)); };
  CHECK(entries(rig.stageLine()) <= divideUp(entries(first), 2));
}

TEST_CASE("a polynomial that keeps failing gives way to pairing") {
  FaultyRig rig(Method::polynomial);
  rig.faulty.onReading = [&](Reading& reading, EngineChoice) {
    reading.damaged = rig.stageLine().find("polynomial") != std::string::npos && !rig.logged("keeps failing");
  };
  CHECK(hasFactor(rig.runTarget(), FaultyRig::target().factor));
  CHECK(rig.errors == Json{{"Memory", 3}});
  CHECK(rig.stageLine().find("by pairing") != std::string::npos);
}

TEST_CASE("the polynomial takes a longer transform for its sums, unless the length was given") {
  // At 512 words this exponent has no bit to spare.
  constexpr u32 exponent = 11'003;
  FaultyRig rig(Method::polynomial);
  rig.settings.of<Settings>().memoryBytes.reset();
  CHECK(rig.run(exponent, {20, 2000})["b2"] == 2000);
  CHECK(rig.faulty.created.back().length == 1024);
  rig.settings.engine.length = 512;
  CHECK_THROWS_WITH(rig.run(exponent, {20, 2000}),
                    "the polynomial needs more of the device's memory, or a longer FFT: try -stage2 auto");
}

}  // namespace gpuowl::pm1
