#include "cli/cpu_limit.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/timing.h"
#include "jobs/tf/level.h"
#include "jobs/tf/self_test.h"
#include "work/station.h"

namespace gpuowl {

namespace {

constexpr double mostCpuDays = 7;
constexpr double cpuTimingSeconds = 0.3;

// Any CPU does less than these within the limit.
constexpr Effort untimedTest = {.exponent = 1'500'000, .squarings = 1'500'000};
constexpr double untimedGhzDays = 0.1;
// One core takes about the limit for a test of this size. A larger one is no faster for its size.
constexpr Effort timedSquaring = {.exponent = 13'466'917, .squarings = 1};

}  // namespace

double CpuLimit::daysOfSquaring(const Effort& effort) {
  if (effort.transformWork() <= untimedTest.transformWork()) return 0;
  if (!secondsPerTransformWork_) {
    EngineChoice choice = settings_.engine;
    choice.length = 0;
    const std::unique_ptr<Engine> engine = station_.backend().create(timedSquaring.exponent, choice);
    engine->write(0, Residue::random(timedSquaring.exponent, 1));
    const double seconds = timeIterations(*engine, cpuTimingSeconds).microseconds / 1e6;
    secondsPerTransformWork_ = seconds / timedSquaring.transformWork();
  }
  return *secondsPerTransformWork_ * effort.transformWork() / secondsPerDay;
}

double CpuLimit::daysOfFactoring(const Effort& effort) {
  if (effort.ghzDays <= untimedGhzDays) return 0;
  if (!ghzDaysPerDay_) {
    ghzDaysPerDay_ =
        benchFactoring(station_.device(), settings_.compilerOptions, 147'000'053, 74, cpuTimingSeconds);
  }
  return effort.ghzDays / *ghzDaysPerDay_;
}

void CpuLimit::admit(Effort effort) {
  if (settings_.iterations) effort.squarings = std::min<double>(effort.squarings, *settings_.iterations);
  const std::scoped_lock lock(mutex_);
  const double days = daysOfSquaring(effort) + daysOfFactoring(effort);
  if (days <= mostCpuDays) return;
  throw InputError(
      fmt::format("no GPU was found, and the CPU would take about {:.0f} days. Most likely the card's OpenCL "
                  "driver is missing, "
                  "or a container or cluster job was started without the GPU. To use the CPU all the same, "
                  "give -device {}",
                  days, station_.device().index));
}

}  // namespace gpuowl
