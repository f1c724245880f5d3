// The kernels against GMP, on plans chosen to reach every radix and every form.
#include "engine/fft_engine.h"

#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/probe.h"
#include "support/catch.h"
#include "support/test_device.h"

namespace gpuowl {
namespace {

u32 primeBelow(u32 number) {
  while (!isPrime(number)) --number;
  return number;
}

std::unique_ptr<Engine> engineFor(const Plan& plan, u32 exponent, u32 computeUnits = 1) {
  const u32 ptx = testDevice().computeCapability >= 70 ? testDevice().computeCapability : 0;
  return makeFftEngine(testDevice(), plan, exponent, {computeUnits, ptx, ""});
}

// Runs the same operations on the engine and on GMP.
void compareWithGmp(Engine& engine, bool multiplying) {
  const u32 exponent = engine.exponent();
  const auto run = [&](Engine& subject) {
    subject.write(0, Residue::random(exponent, 1));
    const u32 shift = subject.squareMinusTwo(0, 3, exponent - 1);
    subject.squareMinusTwo(0, 20, shift);
    subject.square(0, 2);
    if (multiplying) {
      subject.write(1, Residue::random(exponent, 2));
      subject.copy(2, 1);
      subject.multiply(0, 2);
      subject.square(0, 1);
    }
    return subject.read(0).get();
  };
  const Reading reading = run(engine);
  CHECK(reading.healthy());
  CHECK(reading.roundOff > 0);
  CHECK((reading.value == run(*makeGmpEngine(exponent)).value));
}

}  // namespace

TEST_CASE("every radix and form of plan agrees with GMP") {
  const auto [text, multiplying] = GENERATE(table<std::string, bool>({
      {"columns 4.4 tile 2 threads 8x1 ahead 0, middle 1, rows 4.4 threads 8x1 ahead 0, panel 16, whole "
       "separate",
       true},
      {"columns 3.6.5 tile 4 threads 32x1 ahead 1, middle 1, rows 7.4.2 threads 16x1 ahead 1, panel 4, "
       "halves separate",
       false},
      {"columns 2.13 tile 8 threads 32x1 ahead 0, middle 9, rows 11.8 threads 32x1 ahead 0, panel 792, whole "
       "separate",
       true},
      {"columns 10.32 tile 2 threads 32x1 ahead 0, middle 1, rows 15.16 threads 32x1 ahead 0, panel 8, whole "
       "separate",
       false},
  }));
  CAPTURE(text);
  const Plan plan = Plan::parse(text).value();
  compareWithGmp(*engineFor(plan, primeBelow(plan.length() * 19)), multiplying);
}

}  // namespace gpuowl
