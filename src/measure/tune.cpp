#include "measure/tune.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/errors.h"
#include "engine/lengths.h"

namespace gpuowl {

namespace {

constexpr size_t mostCandidates = 60;
constexpr size_t candidatesPerRace = 4;
constexpr double candidateSeconds = 0.2;
// A type that is this many times as slow as the fastest would not win with any plan.
constexpr double hopelessRatio = 1.5;

// Times further plans of the same transform until the time is up, and gives the best of them all.
TimedPlan improve(const OpenClBackend& backend, TimedPlan best, u32 exponent, const MeasureSettings& settings,
                  const Log& log, double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const Transform transform = best.plan.transform;
  const bool legacy = settings.choice.legacy;
  std::vector<Plan> plans =
      numberSystem(transform.type).candidates(transform.length, backend.limits(legacy), mostCandidates);
  std::erase(plans, best.plan);
  for (auto next = plans.begin();
       next != plans.end() && std::chrono::steady_clock::now() < deadline && !settings.stopRequested();) {
    const auto first = std::exchange(next, std::ranges::next(next, candidatesPerRace, plans.end()));
    for (const TimedPlan& timed : backend.race({first, next}, exponent, legacy, candidateSeconds, log)) {
      if (timed.microseconds < best.microseconds) best = timed;
    }
  }
  return best;
}

}  // namespace

void tune(OpenClBackend& backend, const MeasureSettings& settings, const Log& log, double seconds) {
  const std::vector<u32> exponents = exponentsToMeasure(backend, settings);
  if (!settings.choice.legacy) backend.forgetFailures();
  for (const u32 exponent : exponents) {
    if (settings.stopRequested()) return;
    log.write(fmt::format("{} tuning, starting with the present plan of each number type", exponent));
    const std::vector<TimedPlan> present =
        backend.raceTypes(exponent, settings.choice, candidateSeconds, log);
    if (present.empty()) throw RunError(fmt::format("no plan gave the right residue for {}", exponent));
    const auto hopeful = [&](const TimedPlan& timed) {
      return timed.microseconds < hopelessRatio * present.front().microseconds;
    };
    const double share = seconds / static_cast<double>(std::ranges::count_if(present, hopeful));
    for (const TimedPlan& timed : present) {
      const TimedPlan best = hopeful(timed) ? improve(backend, timed, exponent, settings, log, share) : timed;
      if (settings.stopRequested()) return;
      backend.remember(best);
      log.write(fmt::format("{} stored {:.2f} us/it: {}", exponent, best.microseconds, best.plan.text));
    }
  }
}

}  // namespace gpuowl
