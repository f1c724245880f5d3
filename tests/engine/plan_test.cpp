// Lengths, plans and their choice.
#include "base/embedded.h"
#include "base/errors.h"
#include "base/files.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/plan/choice.h"
#include "engine/plans.h"
#include "support/catch.h"
#include "support/environment.h"
#include "support/temporary_folder.h"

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
  const NumberType type = GENERATE(from_range(numberTypes));
  const std::span<const u32> lengths = lengthsOf(type);
  for (size_t index = 1; index < lengths.size(); ++index) {
    const Transform longer{type, lengths[index]};
    const Transform shorter{type, lengths[index - 1]};
    CAPTURE(formatTransform(longer));
    CHECK(largestExponent(longer) > largestExponent(shorter));
    CHECK(smallestExponent(longer) <= largestExponent(shorter));
    if (shorter.length >= 1 << 20)
      CHECK(longer.length <= shorter.length * (type == NumberType::fp64 ? 1.125 : 1.21));
    CHECK(parseLength(formatLength(longer.length)) == longer.length);
  }
  CHECK(smallestExponent({type, lengths.front()}) <= smallestFftExponent);
  CHECK(largestExponent({type, lengths.front()}) >= smallestFftExponent);
  CHECK(largestExponent({type, lengths.back()}) >= largestSupportedExponent());
  CHECK(largestExponent({type, parseLength("4M")}) >= 76'800'000);
  CHECK(largestExponent({type, parseLength("8m")}) >= 150'800'000);
  CHECK(largestSupportedExponent() == 1'168'231'104);
  for (const char* text : {"", "M", "4G", "-4M", "4.1M", "1e6", "nanM", "4M ", "999M"}) {
    CHECK_THROWS_AS(parseLength(text), InputError);
  }
}

namespace {

void checkPlansOfLengths(size_t stride) {
  const NumberType type = GENERATE(from_range(numberTypes));
  const Limits limits = GENERATE(Limits{132, 1024, 227 << 10, 228 << 10, 1024, Launches::resident},
                                 Limits{60, 256, 64 << 10, 64 << 10, 0, Launches::fused},
                                 Limits{8, 256, 32 << 10, 32 << 10, 0, Launches::separate});
  for (size_t index = (lengthsOf(type).size() - 1) % stride; index < lengthsOf(type).size();
       index += stride) {
    const u32 length = lengthsOf(type)[index];
    CAPTURE(nameOf(type), length, limits.localPerGroup);
    const Plan plan = numberSystem(type).candidates(length, limits, 1).at(0);
    CHECK(plan.transform == Transform{type, length});
    CHECK(plan.localBytes() <= limits.localPerGroup);
    CHECK(std::max(plan.rows.threads, plan.columns.threads) <= limits.largestGroup);
    CHECK(plan.launches <= limits.launches);
    CHECK((parsePlan(plan.text) == plan));
  }
}

}  // namespace

TEST_CASE("every seventh length has a legal plan within the limits of each kind of device") {
  checkPlansOfLengths(7);
}

TEST_CASE("so has every length", "[.slow]") { checkPlansOfLengths(1); }

TEST_CASE("the tuning file of release 1.0 opens whole") {
  const std::string text = readTextFile("tests/engine/version-1-tuning.txt", 1000);
  const Tuning tuning = parseTuning(text);
  CHECK(tuning.at({NumberType::fp64, 4 << 20}).microseconds == 55.79);
  CHECK(tuning.at({NumberType::fp64, 8 << 20}).plan.launches == Launches::fused);
  CHECK(formatTuning(tuning) == text);
}

TEST_CASE("a file of plans is taken whole or not at all") {
  const Transform doubles{NumberType::fp64, 512};
  const std::string text = formatTuning({{doubles, {planOf(shortestPlan), 2.5}},
                                         {{NumberType::integer, 512}, {planOf(shortestIntegerPlan), 3}}});
  REQUIRE(parseTuning(text).size() == 2);
  CHECK(parseTuning(text).at(doubles).microseconds == 2.5);
  CHECK(parseTuning(text + "3.0 columns 4.4\n").empty());
  const std::vector<std::pair<std::string, std::string>> changes{
      {"tuning 1", "tuning 2"},
      {"2.50", "-2.5"},
      {"4.4 tile", "4.17 tile"},
      {"4.4 tile", "3.4 tile"},
      {"tile 2", "tile 3"},
      {"8x1", "0x1"},
      {"panel 16", "panel 6"},
      {"middle 1", "middle 0"},
      {"integer", "fp64"},
      {"leaves 2x4", "leaves 2x10"},
      {"columns 8", "columns 6"},
      {"separate", "together"},
      {"rows 4.4 threads 8", "rows 4.4 threads 2"}};
  for (const auto& change : changes) {
    CAPTURE(change.second);
    CHECK(parseTuning(std::string(text).replace(text.find(change.first), change.first.size(), change.second))
              .empty());
  }
}

TEST_CASE("on an H100 the measured plans are used, and no exponent is slower than a larger one") {
  const NumberType type = GENERATE(from_range(numberTypes));
  const OpenClBackend backend(pretendH100(), {}, Log::toMemory());
  const Tuning tuning = parseTuning(embeddedFile("cl/h100.plans"));
  double previous = 0;
  for (const auto& [transform, timed] : tuning) {
    if (transform.type != type) continue;
    CAPTURE(formatTransform(transform));
    const u32 exponent = primeAtMost(std::min(largestExponent(transform), largestSupportedExponent()));
    CHECK((backend.plans(exponent, {transform.length, false, type}).at(0) == timed.plan));
    const double microseconds =
        tuning.at(backend.plans(exponent, {.type = type}).at(0).transform).microseconds;
    CHECK(microseconds >= std::exchange(previous, microseconds));
  }
  CHECK(tuning.contains({type, lengthsOf(type).back()}));
}

TEST_CASE("an H100 takes two passes up to exponent 1000M") {
  const NumberType type = GENERATE(from_range(numberTypes));
  const Limits limits = OpenClBackend(pretendH100(), {}, Log::toMemory()).limits(false);
  for (const u32 length : lengthsOf(type)) {
    CAPTURE(nameOf(type), length);
    if (length <= shortestLengthFor(1'000'000'000, type))
      CHECK(numberSystem(type).candidates(length, limits, 1).at(0).passes() == 2);
  }
}

TEST_CASE("in 48 KB the integers take two passes at today's exponents") {
  const Limits limits = limitsOf(pretendH100(), Reliance::assembly);
  for (const u32 exponent : {76'000'021, 136'279'841, 149'447'533}) {
    const Plan plan = contenders(exponent, {.type = NumberType::integer}, pretendH100(), limits, {}).at(0);
    CHECK(plan.localBytes() <= 48 << 10);
    CHECK(plan.passes() == 2);
  }
}

TEST_CASE("in 32 KB doubles take two passes at today's exponents") {
  for (const u32 length : {4 << 20, 15 << 19, 8 << 20}) {
    CHECK(numberSystem(NumberType::fp64).candidates(length, {.computeUnits = 60}, 1).at(0).passes() == 2);
  }
}

TEST_CASE("-legacy and LOW_LDS keep to their limits") {
  for (const Plan& legacy : OpenClBackend(pretendH100(), {}, Log::toMemory()).plans(76'000'021, {0, true})) {
    CHECK(legacy.launches == Launches::separate);
    CHECK(legacy.localBytes() <= 48 << 10);
  }
  for (const Plan& plan : OpenClBackend(pretendH100(), {"-DLOW_LDS"}, Log::toMemory()).plans(76'000'021, {}))
    CHECK(plan.localBytes() <= 32 << 10);
}

TEST_CASE("a timing at one length decides at another only by a clear lead") {
  const Limits limits = limitsOf(pretendH100(), Reliance::assembly);
  const auto plansFor = [&](u32 exponent) { return contenders(exponent, {}, pretendH100(), limits, {}); };
  const auto timed = [&](std::array<double, 2> microseconds) {
    Tuning tuning;
    for (const Plan& plan : plansFor(76'000'021))
      tuning[plan.transform] = {plan, microseconds.at(static_cast<size_t>(plan.transform.type))};
    return tuning;
  };
  CHECK(!knownWinner(plansFor(76'000'021), {}));
  CHECK(knownWinner(plansFor(76'000'021), timed({100, 99})).value().transform.type == NumberType::integer);
  CHECK(!knownWinner(plansFor(149'447'533), timed({100, 99})));
  CHECK(knownWinner(plansFor(149'447'533), timed({900, 200})).value().transform.type == NumberType::integer);
}

TEST_CASE("a device gets the number types that it has, and is refused by name what it cannot do") {
  Device device = pretendH100();
  device.hasDouble = false;
  OpenClBackend backend(device, {}, Log::toMemory());
  REQUIRE(backend.plans(44'497, {}).size() == 1);
  CHECK(backend.plans(44'497, {}).front().transform.type == NumberType::integer);
  CHECK_THROWS_WITH(backend.create(44'497, {.type = NumberType::fp64}),
                    "a pretended H100 has no double precision (FP64), which -transform fp64 needs");
  CHECK_THROWS_WITH(backend.create(76'000'021, {13 << 19}),
                    "there is no FFT of length 6.5M for -transform integer");
  CHECK(backend.create(127, {})->length() == 0);
  device.globalMemory = 100 << 20;
  CHECK_THROWS_AS(OpenClBackend(device, {}, Log::toMemory()).create(149'447'533, {}), InputError);
}

TEST_CASE("a first-time test runs with 32 KB of local memory and 256 threads") {
  Device device = testDevice();
  device.computeCapability = 0;
  device.localMemory = 32 << 10;
  device.largestGroup = 256;
  OpenClBackend backend(device, {}, Log::toMemory());
  const std::vector<Plan> plans = backend.plans(136'279'841, {});
  REQUIRE(plans.size() == numberTypes.size());
  for (const Plan& plan : plans) CHECK(plan.localBytes() <= 32 << 10);
  // Only doubles have a layout of their own for that. The integers' plan would take PoCL minutes.
  CHECK_NOTHROW(requirePassedProbe(*backend.create(136'279'841, {.type = NumberType::fp64})));
}

TEST_CASE("what a device fails at is given up, remembered, and tried again when asked") {
  Device device = testDevice();
  if (device.computeCapability != 0) SKIP("only another vendor's compiler refuses the assembly");
  const TemporaryFolder cache;
  const EnvironmentVariable variable("XDG_CACHE_HOME", cache.path());
  device.computeCapability = 90;
  const Log log = Log::toMemory();
  const std::string description = OpenClBackend(device, {}, log).create(10'007, {})->description();
  CHECK(planOf(description).launches != Launches::resident);
  CHECK(log.captured().find("relying on no more than") != std::string::npos);

  OpenClBackend later(device, {}, log);
  CHECK(later.target(false).ptx == 0);
  later.forgetFailures();
  CHECK(OpenClBackend(device, {}, log).target(false).ptx == 90);
}

TEST_CASE("the probe sees every kind of fault") {
  const auto engine = engineFor(planOf(GENERATE(shortestPlan, shortestIntegerPlan)), 10'007);
  using Kind = Fault::Kind;
  for (const Kind kind : {Kind::flip, Kind::zero, Kind::two, Kind::nan, Kind::stall}) {
    engine->inject({kind, 12'345});
    CHECK_THROWS_AS(requirePassedProbe(*engine), RunError);
    CHECK_NOTHROW(requirePassedProbe(*engine));
  }
}

}  // namespace gpuowl
