// The kernels against GMP.
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/plans.h"
#include "engine/words.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

Plan planOf(const std::string& text) { return Plan::parse(text).value(); }

std::unique_ptr<Engine> engineFor(const Plan& plan, u32 exponent, u32 computeUnits = 1) {
  return makeFftEngine(testDevice(), plan, exponent, testTarget(computeUnits));
}

// A CPU need not run two groups at once, but one tile waits only for itself.
std::unique_ptr<Engine> engineWithOneTile(Launches launches) {
  Plan plan = planOf(
      "columns 4.4 tile 4 threads 16x1 ahead 0, middle 1, rows 2.2 threads 16x1 ahead 0, panel 4, whole "
      "fused");
  plan.launches = launches;
  return engineFor(plan, 2503);
}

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
  const std::string text = GENERATE(shortestPlan, halvedPlan, threePassPlan, largeRadixPlan);
  CAPTURE(text);
  const Plan plan = planOf(text);
  compareWithGmp(*engineFor(plan, primeAtMost(plan.length() * 19)), 20,
                 text == shortestPlan || text == threePassPlan);
}

TEST_CASE("carries die out at every word size that is allowed") {
  const Plan plan = planOf(shortestPlan);
  for (u32 exponent = smallestExponent(512) + 100; exponent <= largestExponent(512); exponent += 487) {
    CAPTURE(exponent);
    compareWithGmp(*engineFor(plan, primeAtMost(exponent)), 1100);  // past where the tags start again
  }
}

TEST_CASE("numbers with a pattern are squared rightly or reported") {
  const u32 exponent = primeAtMost(largestExponent(512));
  const auto engine = engineFor(planOf(shortestPlan), exponent);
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
  // Every word near its largest, so that the sums outgrow a double.
  const std::vector<i32> words(512, (1 << 20) - 3);
  CHECK(!squareOf(fromWords(exponent, words)).healthy());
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
  CHECK(run(*engineFor(planOf(shortestPlan), exponent)) == run(*makeGmpEngine(exponent)));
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
  Plan plan = planOf(shortestPlan);
  plan.launches = GENERATE(Launches::fused, Launches::resident);
  const Reading reading = exercise(*engineFor(plan, 10'007, 2), 5, false);
  if (testDevice().isGpu) CHECK(!reading.stalled);
  CHECK((reading.stalled || reading.value == exercise(*makeGmpEngine(10'007), 5, false).value));
}

// Only there do a group's threads drift apart, as they go from one tile to the next.
TEST_CASE("on a GPU, resident groups with many tiles each turn words into points and back") {
  if (testTarget().ptx == 0) return;
  const Plan plan = planOf(
      "columns 4.8.8 tile 4 threads 128x1 ahead 0, middle 1, rows 8.8.8 threads 128x1 ahead 0, panel 512, "
      "whole resident");
  const auto engine = engineFor(plan, primeAtMost(plan.length() * 19), 4);
  const auto exact = makeGmpEngine(engine->exponent());
  for (Engine* each : {engine.get(), exact.get()}) {
    each->write(0, Residue::random(each->exponent(), 1));
    for (int step = 0; step < 100; ++step) each->square(0, 1);
  }
  CHECK((engine->read(0).get().value == exact->read(0).get().value));
}

}  // namespace gpuowl
