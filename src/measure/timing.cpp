#include "measure/timing.h"

#include <algorithm>
#include <chrono>

namespace gpuowl {

namespace {

constexpr u32 stretches = 3;

double secondsFor(Engine& engine, u32 iterations) {
  engine.finish();
  const auto start = std::chrono::steady_clock::now();
  engine.squareMinusTwo(0, iterations, 0);
  engine.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Timing timeIterations(Engine& engine, double seconds) {
  Timing timing;
  const double perStretch = seconds / (stretches + 1);
  // Growing stretches warm the device up, and teach the queue how far ahead to run.
  u32 count = 1;
  double best = 0;
  do {
    count *= 2;
    best = secondsFor(engine, count);
    timing.iterations += count;
  } while (best < perStretch * 0.6);
  for (u32 stretch = 0; stretch < stretches; ++stretch) best = std::min(best, secondsFor(engine, count));
  timing.iterations += stretches * count;
  timing.microseconds = best * 1e6 / count;
  return timing;
}

}  // namespace gpuowl
