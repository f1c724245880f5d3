// A bit that flips in the device's memory is caught or harmless.
#include <fmt/core.h>

#include <functional>

#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/plans.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

// By the seed's remainder; see Passes::flipBit().
constexpr std::array<std::string_view, 4> faultyBuffers{"data", "carries", "tables", "words"};

void checkFaults(size_t buffer, u32 count, const std::function<std::unique_ptr<Engine>()>& create) {
  std::unique_ptr<Engine> engine = create();
  const Residue start = Residue::random(engine->exponent(), 1);
  const auto run = [&](std::optional<Fault> fault) {
    engine->write(0, start);
    const u32 shift = engine->squareMinusTwo(0, 1, 5);
    if (fault) engine->inject(*fault);
    engine->squareMinusTwo(0, 4, shift);
    return engine->read(0).get();
  };
  const Reading right = run(std::nullopt);
  REQUIRE(right.healthy());
  u32 caught = 0;
  for (u32 trial = 0; trial < count; ++trial) {
    const u64 seed = trial * faultyBuffers.size() + buffer;
    CAPTURE(engine->description(), seed);
    const Reading reading = run(Fault{Fault::Kind::memory, seed});
    CHECK((!reading.healthy() || reading.value == right.value));
    if (faultyBuffers.at(buffer) == "tables") CHECK(reading.damaged);
    caught += reading.healthy() ? 0 : 1;
    if (reading.damaged) engine = create();
  }
  CHECK(caught > count / 2);
  fmt::print("{}, {}: {} caught, {} harmless\n", formatTransform(engine->transform()),
             faultyBuffers.at(buffer), caught, count - caught);
}

}  // namespace

TEST_CASE("a few memory faults in each buffer") {
  // A flip in the data shows in the round-off of a column, which takes one of a real plan's height.
  const Plan plan = planOf(GENERATE(largeRadixPlan, longLeafIntegerPlan));
  const size_t buffer = GENERATE(0, 1, 2, 3);
  checkFaults(buffer, buffer == 0 ? 24 : 3, [&] {
    return engineFor(
        plan, primeAtMost(plan.transform.length * (plan.transform.type == NumberType::fp64 ? 19 : 34)));
  });
}

TEST_CASE("a thousand memory faults for each number type", "[.faults]") {
  const Transform transform{GENERATE(from_range(numberTypes)), 1 << 20};
  const size_t buffer = GENERATE(0, 1, 2, 3);
  OpenClBackend backend(testDevice(), {}, Log::toScreen());
  // Only on the plain path do carries and words wait in memory between two launches.
  const EngineChoice choice{transform.length, buffer % 2 == 1, transform.type};
  const Plan plan = backend.plans(primeAtMost(largestExponent(transform)), choice).front();
  checkFaults(buffer, buffer == 0 ? 400 : 200, [&] {
    return makeDeviceEngine(testDevice(), plan, primeAtMost(largestExponent(transform)),
                            backend.target(choice.legacy));
  });
}

}  // namespace gpuowl
