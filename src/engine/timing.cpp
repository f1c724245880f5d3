#include "engine/timing.h"

#include <algorithm>
#include <chrono>

namespace gpuowl {

Timing timeRepetitions(const std::function<void(u32 count)>& repeat, double seconds) {
  constexpr u32 stretches = 3;
  Timing timing;
  const auto secondsFor = [&](u32 count) {
    const auto start = std::chrono::steady_clock::now();
    repeat(count);
    timing.repetitions += count;
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  // A first launch may still compile. Growing stretches then teach the queue how far ahead to run.
  secondsFor(1);
  u32 count = 1;
  double best = 0;
  while ((best = secondsFor(count)) < seconds / (2 * stretches)) count *= 2;
  for (u32 stretch = 0; stretch < stretches; ++stretch) best = std::min(best, secondsFor(count));
  timing.microseconds = best * 1e6 / count;
  return timing;
}

Timing timeIterations(Engine& engine, double seconds) {
  const auto iterate = [&](u32 count) {
    engine.squareMinusTwo(0, count, 0);
    engine.finish();
  };
  return timeRepetitions(iterate, seconds);
}

}  // namespace gpuowl
