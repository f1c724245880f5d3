#include "measure/tune.h"

#include <fmt/core.h>

#include <chrono>

#include "base/errors.h"
#include "engine/lengths.h"
#include "engine/probe.h"
#include "measure/timing.h"

namespace gpuowl {

namespace {

constexpr size_t mostCandidates = 60;
constexpr double candidateSeconds = 0.2;

// Nothing for a plan that the driver refuses, or whose results cannot be trusted.
std::optional<double> timePlan(const OpenClBackend& backend, const Plan& plan, u32 exponent, bool legacy,
                               const Log& log) {
  try {
    const std::unique_ptr<Engine> engine =
        makeFftEngine(backend.device(), plan, exponent, backend.target(legacy));
    if (!passesProbe(*engine)) throw RunError("a wrong residue");
    const double microseconds = timeIterations(*engine, candidateSeconds).microseconds;
    if (!engine->read(0).get().healthy())
      throw RunError("too large a round-off error, or a wait that ran out");
    log.write(fmt::format("{:9.2f} us/it  {}", microseconds, plan.text()));
    return microseconds;
  } catch (const RunError& error) {
    log.write(fmt::format("dropped {}: {}", plan.text(), error.what()));
    return std::nullopt;
  }
}

}  // namespace

void tune(OpenClBackend& backend, const MeasureSettings& settings, const Log& log, double seconds) {
  const bool legacy = settings.choice.legacy;
  for (const u32 exponent : exponentsToMeasure(backend, settings)) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    const Plan present = backend.plan(exponent, settings.choice);
    log.write(fmt::format("{} tuning FFT {}, starting with the present plan", exponent,
                          formatLength(present.length())));
    std::vector<Plan> plans = candidatePlans(present.length(), backend.limits(legacy), mostCandidates);
    std::erase(plans, present);
    plans.insert(plans.begin(), present);
    std::optional<TimedPlan> best;
    for (const Plan& plan : plans) {
      if (settings.stopRequested()) return;
      const std::optional<double> time = timePlan(backend, plan, exponent, legacy, log);
      if (time && (!best || *time < best->microseconds)) best = {plan, *time};
      if (std::chrono::steady_clock::now() > deadline) break;
    }
    if (!best) throw RunError(fmt::format("no plan gave the right residue for {}", exponent));
    storeTuning(backend.device(), *best);
    log.write(fmt::format("{} stored {:.2f} us/it: {}", exponent, best->microseconds, best->plan.text()));
  }
}

}  // namespace gpuowl
