// Lengths, plans and their choice.
#include "base/embedded.h"
#include "base/errors.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/plans.h"
#include "engine/probe.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

// Only for planning: it cannot be opened.
Device pretendH100() {
  Device device;
  device.name = "a pretended H100";
  device.isGpu = device.isNvidia = device.hasDouble = true;
  device.computeCapability = 90;
  device.computeUnits = 132;
  device.largestGroup = 1024;
  device.localMemory = 48 << 10;
  device.largestAllocation = device.globalMemory = u64{80} << 30;
  return device;
}

}  // namespace

TEST_CASE("the lengths cover every exponent closely") {
  const std::span<const u32> lengths = fftLengths();
  for (size_t index = 1; index < lengths.size(); ++index) {
    CAPTURE(lengths[index]);
    CHECK(largestExponent(lengths[index]) > largestExponent(lengths[index - 1]));
    CHECK(smallestExponent(lengths[index]) <= largestExponent(lengths[index - 1]));
    if (lengths[index - 1] >= 1 << 20) CHECK(lengths[index] <= lengths[index - 1] * 1.125);
    CHECK(parseLength(formatLength(lengths[index])) == lengths[index]);
  }
  CHECK(largestExponent(lengths.front()) >= smallestFftExponent);
  CHECK(largestExponent(parseLength("4M")) >= 76'800'000);
  CHECK(largestExponent(parseLength("8m")) >= 150'800'000);
  CHECK(largestSupportedExponent() >= 1'100'000'000);
  for (const char* text : {"", "M", "4G", "-4M", "4.1M", "1e6", "nanM", "4M ", "999M"}) {
    CHECK_THROWS_AS(parseLength(text), InputError);
  }
}

TEST_CASE("every length has a legal plan within the limits of each kind of device") {
  const Limits limits = GENERATE(Limits{132, 1024, 227 << 10, 228 << 10, Launches::resident},
                                 Limits{60, 256, 64 << 10, 64 << 10, Launches::fused},
                                 Limits{8, 256, 32 << 10, 32 << 10, Launches::separate});
  for (const u32 length : fftLengths()) {
    CAPTURE(length, limits.localPerGroup);
    const Plan plan = candidatePlans(length, limits, 1).at(0);
    CHECK(plan.length() == length);
    CHECK(plan.localBytes() <= limits.localPerGroup);
    CHECK(std::max(plan.rows.threads, plan.columns.threads) <= limits.largestGroup);
    CHECK(plan.launches <= limits.launches);
    CHECK((Plan::parse(plan.text()) == plan));
  }
}

TEST_CASE("a file of plans is taken whole or not at all") {
  const std::string text = formatTuning({{512, {Plan::parse(shortestPlan).value(), 2.5}}});
  REQUIRE(parseTuning(text).size() == 1);
  CHECK(parseTuning(text).at(512).microseconds == 2.5);
  CHECK(parseTuning(text + "3.0 columns 4.4\n").empty());
  const std::vector<std::pair<std::string, std::string>> changes{
      {"tuning 1", "tuning 2"},  {"2.50", "-2.5"},
      {"4.4 tile", "4.17 tile"}, {"4.4 tile", "3.4 tile"},
      {"tile 2", "tile 3"},      {"8x1", "0x1"},
      {"panel 16", "panel 6"},   {"middle 1", "middle 0"},
      {"separate", "together"},  {"rows 4.4 threads 8", "rows 4.4 threads 2"}};
  for (const auto& change : changes) {
    CAPTURE(change.second);
    CHECK(parseTuning(std::string(text).replace(text.find(change.first), change.first.size(), change.second))
              .empty());
  }
}

TEST_CASE("on an H100 the measured plans are used, and no exponent is slower than a larger one") {
  const OpenClBackend backend(pretendH100(), {}, Log::toMemory());
  const Tuning tuning = parseTuning(embeddedFile("cl/h100.plans"));
  double previous = 0;
  for (const u32 length : fftLengths()) {
    if (length < 128 << 10) continue;
    CAPTURE(length);
    const u32 exponent = primeAtMost(largestExponent(length));
    CHECK((backend.plan(exponent, {length, false}) == tuning.at(length).plan));
    const double microseconds = tuning.at(backend.plan(exponent, {}).length()).microseconds;
    CHECK(microseconds >= std::exchange(previous, microseconds));
  }
}

TEST_CASE("an H100 takes two passes up to exponent 1000M") {
  const Limits limits = OpenClBackend(pretendH100(), {}, Log::toMemory()).limits(false);
  for (const u32 length : fftLengths()) {
    CAPTURE(length);
    if (length <= shortestLengthFor(1'000'000'000))
      CHECK(candidatePlans(length, limits, 1).at(0).middle == 1);
  }
}

TEST_CASE("-legacy and LOW_LDS keep to their limits") {
  const Plan legacy = OpenClBackend(pretendH100(), {}, Log::toMemory()).plan(76'000'021, {0, true});
  CHECK(legacy.launches == Launches::separate);
  CHECK(legacy.localBytes() <= 48 << 10);
  CHECK(OpenClBackend(pretendH100(), {"-DLOW_LDS"}, Log::toMemory()).plan(76'000'021, {}).localBytes() <=
        32 << 10);
}

TEST_CASE("a device without FP64, or without the memory, is refused by name") {
  Device device = pretendH100();
  device.globalMemory = 100 << 20;
  CHECK_THROWS_AS(OpenClBackend(device, {}, Log::toMemory()).create(149'447'533, {}), InputError);
  device.hasDouble = false;
  OpenClBackend backend(device, {}, Log::toMemory());
  CHECK_THROWS_WITH(backend.create(44'497, {}),
                    "a pretended H100 has no double precision (FP64), which the FFT needs");
  CHECK(backend.create(127, {})->length() == 0);
}

TEST_CASE("a first-time test runs with 32 KB of local memory and 256 threads") {
  Device device = testDevice();
  device.computeCapability = 0;
  device.localMemory = 32 << 10;
  device.largestGroup = 256;
  OpenClBackend backend(device, {}, Log::toMemory());
  CHECK(backend.plan(136'279'841, {}).localBytes() <= 32 << 10);
  CHECK(passesProbe(*backend.create(136'279'841, {})));
}

TEST_CASE("a device that fails past its stated limits falls back to them") {
  Device device = testDevice();
  if (device.computeCapability != 0) return;  // only another vendor's compiler refuses the assembly
  device.computeCapability = 90;
  const Log log = Log::toMemory();
  CHECK(passesProbe(*OpenClBackend(device, {}, log).create(10'007, {})));
  CHECK(log.captured().find("keeping to the limits") != std::string::npos);
}

TEST_CASE("the probe sees every kind of fault") {
  const auto engine = makeFftEngine(testDevice(), Plan::parse(shortestPlan).value(), 10'007, testTarget());
  using Kind = Fault::Kind;
  for (const Kind kind : {Kind::flip, Kind::zero, Kind::two, Kind::nan, Kind::stall}) {
    engine->inject({kind, 12'345});
    CHECK(!passesProbe(*engine));
    CHECK(passesProbe(*engine));
  }
}

}  // namespace gpuowl
