// Measures the largest exponent of each length, for a number type's mostBitsPerWord().
//
//     measure_limits [TYPE [SECONDS [LENGTH...]]]
//
// The round-off errors of a run are near to normally distributed, so the mean of the largest error of a
// stretch of iterations gives their spread, and that the largest error of a whole test. Each further bit
// a word multiplies the errors by 4.
#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <numbers>

#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "engine/timing.h"

namespace gpuowl {

namespace {

// Short of roundOffLimit by what other plans add, and by the luck of a test.
constexpr double wholeTestError = 0.33;
constexpr u32 measuredStretches = 8;

// The expected largest size among that many samples of a standard normal distribution.
double expectedLargest(double samples) {
  const double root = std::sqrt(2 * std::log(2 * samples));
  return root -
         (std::log(std::log(2 * samples)) + std::log(4 * std::numbers::pi) - 2 * std::numbers::egamma) /
             (2 * root);
}

void measureLength(Backend& backend, Transform transform, double seconds) {
  const u32 length = transform.length;
  const u32 exponent = primeAtMost(std::min(largestExponent(transform), largestSupportedExponent()));
  const std::unique_ptr<Engine> engine = backend.create(exponent, {length, false, transform.type});
  engine->write(0, Residue::random(exponent, length));
  const double microseconds = timeIterations(*engine, 0.01).microseconds;
  const u32 iterations = 1 + static_cast<u32>(seconds * 1e6 / microseconds / measuredStretches);
  engine->read(0).get();
  std::vector<std::future<Reading>> readings;
  for (u32 stretch = 0; stretch < measuredStretches; ++stretch) {
    engine->square(0, iterations);
    readings.push_back(engine->read(0));
    if (stretch > 0) readings[stretch - 1].wait();
  }
  double mean = 0;
  for (std::future<Reading>& reading : readings) mean += reading.get().roundOff / measuredStretches;
  const double words = length;
  const double expected = mean / expectedLargest(words * iterations) * expectedLargest(words * exponent);
  const double limit = exponent + words * std::log2(wholeTestError / expected) / 2;
  fmt::print("{},{},{},{:.4f},{:.3f},{:.3f}\n", formatLength(length), exponent, iterations, mean, expected,
             limit / words);
  std::fflush(stdout);
}

}  // namespace

}  // namespace gpuowl

int main(int argumentCount, char** arguments) try {
  using namespace gpuowl;
  const NumberType type = argumentCount > 1 ? numberTypeNamed(arguments[1]).value() : NumberType::fp64;
  std::vector<u32> lengths;
  for (int index = 3; index < argumentCount; ++index) lengths.push_back(parseLength(arguments[index]));
  if (lengths.empty()) lengths.assign(lengthsOf(type).begin(), lengthsOf(type).end());
  OpenClBackend backend(defaultDevice(), {}, Log::toScreen());
  fmt::print("length,exponent,iterations,mean largest error,expected in a whole test,limit in bits a word\n");
  for (const u32 length : lengths)
    measureLength(backend, {type, length}, argumentCount > 2 ? std::stod(arguments[2]) : 1);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
