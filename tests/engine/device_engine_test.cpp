// The kernels against GMP.
#include <random>

#include "engine/gmp_engine.h"
#include "engine/kernel_source.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/plans.h"
#include "engine/words.h"
#include "opencl/program.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

Plan withLaunches(const std::string& text, Launches launches) {
  return planOf(text.substr(0, text.rfind(' ') + 1).append(nameOf(launches)));
}

// A CPU need not run two groups at once, but one tile waits only for itself.
std::unique_ptr<Engine> engineWithOneTile(Launches launches) {
  return engineFor(withLaunches("columns 4.4 tile 4 threads 16x1 ahead 0, middle 1, rows 2.2 threads 16x1 "
                                "ahead 0, panel 4, whole fused",
                                launches),
                   2503);
}

u32 largestPrimeFor(const Plan& plan) { return primeAtMost(largestExponent(plan.transform)); }

Reading exercise(Engine& engine, u32 steps, bool multiplying) {
  const u32 exponent = engine.exponent();
  engine.write(0, Residue::random(exponent, 1));
  engine.squareMinusTwo(0, steps, engine.squareMinusTwo(0, 3, exponent - 1));
  engine.square(0, 2);
  if (multiplying) {
    engine.write(1, Residue::random(exponent, 2));
    engine.copy(2, 1);
    engine.multiply(0, 2);
    engine.square(0, 1);
    engine.multiply(0, 0);
    engine.prepare(0, 1);
    engine.prepare(1, 0);
    engine.multiplyByOperand(0, 0, std::nullopt);
    engine.multiplyByOperand(0, 1, 0);
    engine.square(0, 1);
  }
  return engine.read(0).get();
}

void compareWithGmp(Engine& engine, u32 steps, bool multiplying = false) {
  const Reading reading = exercise(engine, steps, multiplying);
  CHECK(reading.healthy());
  CHECK(reading.roundOff > 0);
  CHECK((reading.value == exercise(*makeGmpEngine(engine.exponent()), steps, multiplying).value));
}

}  // namespace

TEST_CASE("every radix and layout agrees with GMP") {
  const std::string text =
      GENERATE(shortestPlan, halvedPlan, threePassPlan, largeRadixPlan, shortestIntegerPlan,
               threePassIntegerPlan, longLeafIntegerPlan, narrowIntegerPlan);
  CAPTURE(text);
  const Plan plan = planOf(text);
  const u32 exponent = plan.transform.type == NumberType::fp64 ? primeAtMost(plan.transform.length * 19)
                                                               : largestPrimeFor(plan);
  compareWithGmp(*engineFor(plan, exponent), 20, plan.transform.length == 512 || plan.middle.count != 0);
}

TEST_CASE("integers agree with GMP at both ends of each short length") {
  OpenClBackend backend(testDevice(), {}, Log::toMemory());
  u32 first = smallestFftExponent;
  for (const u32 length : lengthsOf(NumberType::integer)) {
    if (length > 8 << 10) break;
    const u32 last = largestExponent({NumberType::integer, length});
    for (const u32 exponent : {primeAtMost(first + 100), primeAtMost(last)}) {
      CAPTURE(exponent);
      const auto engine = backend.create(exponent, {.type = NumberType::integer});
      CHECK(engine->transform() == Transform{NumberType::integer, length});
      compareWithGmp(*engine, 20);
    }
    first = last;
  }
}

TEST_CASE("the integer kernels compile with FP64 switched off, and those in doubles do not") {
  const Plan plan = planOf(GENERATE(shortestPlan, shortestIntegerPlan));
  const KernelTarget target = targetOf(testDevice(), Reliance::standard);
  const auto compileAll = [&] {
    for (const KernelGroup& kernels : squaringKernels(plan, target)) {
      ProgramSource source =
          kernelSource(plan, numberSystem(plan.transform.type).recipe(plan, 11213), target, kernels);
      // No standard option takes the extension away, but this makes every use of its types an error.
      source.preamble.insert(0, "#define double missing\n#define double2 missing\n#define double4 missing\n");
      buildProgram(testDevice(), source);
    }
  };
  if (plan.transform.type == NumberType::integer) {
    CHECK_NOTHROW(compileAll());
  } else {
    CHECK_THROWS_WITH(compileAll(), Catch::Contains("missing"));
  }
}

TEST_CASE("carries die out at every word size that is allowed") {
  const Plan plan = planOf(GENERATE(shortestPlan, shortestIntegerPlan));
  for (u32 exponent = smallestExponent(plan.transform) + 100; exponent <= largestExponent(plan.transform);
       exponent += 487) {
    CAPTURE(plan.text, exponent);
    compareWithGmp(*engineFor(plan, primeAtMost(exponent)), 1100);  // past where the tags start again
  }
}

TEST_CASE("tripling agrees with GMP") {
  const Plan plan = planOf(GENERATE(shortestPlan, shortestIntegerPlan));
  CAPTURE(plan.text);
  const auto run = [](Engine& engine) {
    std::mt19937 random(1);
    engine.write(0, Residue::random(engine.exponent(), 1));
    for (const size_t count : {1, 70, 0, 33}) {
      std::vector<bool> triples;
      while (triples.size() < count) triples.push_back(random() % 2 == 0);
      engine.squareAndTriple(0, triples);
    }
    engine.square(0, 2);
    return engine.read(0).get();
  };
  const Reading reading = run(*engineFor(plan, largestPrimeFor(plan)));
  CHECK(reading.healthy());
  CHECK((reading.value == run(*makeGmpEngine(largestPrimeFor(plan))).value));
}

TEST_CASE("an exponent past a length's limit is reported, and not as damage") {
  const Plan plan = planOf(GENERATE(shortestPlan, threePassIntegerPlan));
  CAPTURE(plan.text);
  const Reading reading = exercise(
      *engineFor(plan, primeAtMost(largestExponent(plan.transform) + 2 * plan.transform.length)), 20, false);
  CHECK(!reading.healthy());
  CHECK(!reading.damaged);
}

TEST_CASE("numbers with a pattern are squared rightly or reported") {
  const Plan plan = planOf(GENERATE(shortestPlan, shortestIntegerPlan));
  CAPTURE(plan.text);
  const u32 exponent = largestPrimeFor(plan);
  const auto engine = engineFor(plan, exponent);
  const auto squareOf = [&](const Residue& value) {
    engine->write(0, value);
    engine->square(0, 1);
    return engine->read(0).get();
  };
  for (const Residue& value : {Residue(exponent, 0), Residue(exponent, 1), Residue(exponent, -1),
                               Residue(exponent, -2), Residue::powerOfTwo(exponent, exponent - 1)}) {
    const Reading reading = squareOf(value);
    CHECK(reading.healthy());
    CHECK((reading.value == value * value));
  }
  // Every word near its largest, so that the sums outgrow their range.
  const std::vector<u64> words(512, ((u64{1} << (exponent / 512 - 1)) - 3) * storedWordFactor);
  const Residue large = fromWords<u64>(exponent, words).value();
  const Reading ofLarge = squareOf(large);
  CHECK((!ofLarge.healthy() || (plan.transform.type != NumberType::fp64 && ofLarge.value == large * large)));
  CHECK(squareOf(Residue::random(exponent, 3)).healthy());
}

TEST_CASE("registers and readings do not disturb each other") {
  const u32 exponent = 10'007;
  const auto run = [](Engine& engine) {
    std::vector<std::future<Reading>> pending;
    for (u32 target = 0; target < 3; ++target) engine.write(target, Residue::random(exponent, target));
    for (u32 step = 0; step < 30; ++step) {
      engine.squareMinusTwo(step / 2 % 3, step % 4, step * 331);
      if (step % 7 == 0) engine.write((step + 1) % 3, Residue::random(exponent, step));
      if (step % 5 == 0) engine.multiply(step % 3, step % 2);
      if (step % 3 == 0) pending.push_back(engine.read(step % 2));
    }
    std::vector<u64> results;
    results.reserve(pending.size());
    for (auto& reading : pending) results.push_back(reading.get().value.res64());
    return results;
  };
  CHECK(run(*engineFor(planOf(GENERATE(shortestPlan, shortestIntegerPlan)), exponent)) ==
        run(*makeGmpEngine(exponent)));
}

TEST_CASE("the forms that wait agree with GMP, and report a wait that runs out") {
  const Launches launches = GENERATE(Launches::fused, Launches::resident);
  CAPTURE(launches);
  const auto engine = engineWithOneTile(launches);
  compareWithGmp(*engine, 1100, launches == Launches::resident);
  engine->inject({Fault::Kind::stall});
  engine->square(0, 5);
  CHECK(engine->read(0).get().stalled);
  compareWithGmp(*engine, 5);
}

TEST_CASE("the factor tree's fused pass agrees with GMP") {
  const Plan plan = planOf(
      "integer columns 8 tile 8 threads 8x1 ahead 0, middle 1, rows 2 leaves 2x4 threads 8x1 ahead 0, panel "
      "16, fused");
  const auto engine = engineFor(plan, largestPrimeFor(plan));
  const Reading reading = exercise(*engine, 50, false);
  if (reading.stalled && !testDevice().isGpu) SKIP("this CPU did not run its two groups at once");
  CHECK(reading.healthy());
  CHECK((reading.value == exercise(*makeGmpEngine(engine->exponent()), 50, false).value));
}

TEST_CASE("the resident kernel waits neither for points that are 0 nor for NaN") {
  const auto engine = engineWithOneTile(Launches::resident);
  for (const int start : {0, 1, 2, 4, -1}) {
    CAPTURE(start);
    const Residue value(engine->exponent(), start);
    engine->write(0, value);
    engine->square(0, 2);
    const Reading reading = engine->read(0).get();
    CHECK(reading.healthy());
    CHECK((reading.value == value * value * value * value));
  }
  engine->inject({Fault::Kind::nan});
  engine->square(0, 5);
  const Reading spoiled = engine->read(0).get();
  CHECK(!spoiled.healthy());
  CHECK(!spoiled.stalled);
  compareWithGmp(*engine, 5);
}

TEST_CASE("groups that wait for each other give the right result or a stall") {
  const Plan plan =
      GENERATE(withLaunches(shortestPlan, Launches::fused), withLaunches(shortestPlan, Launches::resident));
  const Reading reading = exercise(*engineFor(plan, 10'007, 2), 5, false);
  if (testDevice().isGpu) CHECK(!reading.stalled);
  CHECK((reading.stalled || reading.value == exercise(*makeGmpEngine(10'007), 5, false).value));
}

// Only there do a group's threads drift apart, as they go from one tile to the next.
TEST_CASE("on a GPU, resident groups with many tiles each turn words into points and back") {
  if (testTarget().ptx == 0) SKIP("it needs an NVIDIA GPU");
  const Plan plan = planOf(
      "columns 4.8.8 tile 4 threads 128x1 ahead 0, middle 1, rows 8.8.8 threads 128x1 ahead 0, panel 512, "
      "whole resident");
  const auto engine = engineFor(plan, primeAtMost(plan.transform.length * 19), 4);
  const auto exact = makeGmpEngine(engine->exponent());
  for (Engine* each : {engine.get(), exact.get()}) {
    each->write(0, Residue::random(each->exponent(), 1));
    for (int step = 0; step < 100; ++step) each->square(0, 1);
  }
  CHECK((engine->read(0).get().value == exact->read(0).get().value));
}

}  // namespace gpuowl
