#include "engine/plan/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "engine/lengths.h"
#include "engine/number_system.h"

namespace gpuowl {

namespace {

// Times that are scaled from other lengths decide only if they differ by more than this.
constexpr double clearLead = 1.5;
// Shorter transforms are bound by latency, so their times say nothing of longer ones.
constexpr u32 shortestScalableLength = 1 << 20;

// Throws InputError if there is none.
Plan bestKnownPlan(u32 exponent, Transform asked, const Device& device, const Limits& limits,
                   const Tuning& tuning) {
  if (needsDoubles(asked.type) && !device.hasDouble) {
    throw InputError(fmt::format("{} has no double precision (FP64), which -transform {} needs", device.name,
                                 nameOf(asked.type)));
  }
  const Transform transform{asked.type,
                            asked.length != 0 ? asked.length : shortestLengthFor(exponent, asked.type)};
  if (const auto cause = whyUnfit(exponent, transform)) throw InputError(*cause);

  std::vector<Plan> plans;
  if (auto tuned = tuning.find(transform); tuned != tuning.end() && limits.allow(tuned->second.plan)) {
    // A longer length with kinder factors can be the faster one.
    const auto last =
        tuning.upper_bound({asked.type, asked.length != 0 ? asked.length : transform.length / 4 * 5});
    for (auto longer = tuned; longer != last; ++longer) {
      if (longer->second.microseconds < tuned->second.microseconds && limits.allow(longer->second.plan))
        tuned = longer;
    }
    plans = {tuned->second.plan};
  } else {
    plans = numberSystem(asked.type).candidates(transform.length, limits, 1);
  }
  if (plans.empty()) {
    throw InputError(fmt::format("FFT {} does not fit the local memory and group size of {}",
                                 formatTransform(transform), device.name));
  }
  // Beside the data: one register, the tables and the carries.
  const u64 dataBytes = plans.front().dataBytes;
  if (2 * dataBytes > device.globalMemory || dataBytes > device.largestAllocation) {
    throw InputError(fmt::format("FFT {} needs {} MB of device memory, more than {} offers",
                                 formatTransform(transform), 2 * dataBytes >> 20, device.name));
  }
  return plans.front();
}

// From the nearest length of its type that was timed.
std::optional<double> scaledMicroseconds(Transform transform, const Tuning& tuning) {
  std::optional<double> estimate;
  double nearest = INFINITY;
  for (const auto& [timed, entry] : tuning) {
    const double ratio = static_cast<double>(transform.length) / timed.length;
    const bool scales =
        timed == transform || std::min(timed.length, transform.length) >= shortestScalableLength;
    if (timed.type != transform.type || !scales || std::abs(std::log(ratio)) >= nearest) continue;
    nearest = std::abs(std::log(ratio));
    estimate = entry.microseconds * ratio;
  }
  return estimate;
}

}  // namespace

std::vector<Plan> contenders(u32 exponent, EngineChoice choice, const Device& device, const Limits& limits,
                             const Tuning& tuning) {
  requireUsable(exponent, choice.length, choice.type);
  std::vector<Plan> plans;
  std::string refusal;
  for (const NumberType type : numberTypes) {
    if (type != choice.type.value_or(type)) continue;
    try {
      plans.push_back(bestKnownPlan(exponent, {type, choice.length}, device, limits, tuning));
    } catch (const InputError& error) {
      // A type that the device has gives the more telling cause.
      if (refusal.empty() || (!device.hasDouble && !needsDoubles(type))) refusal = error.what();
    }
  }
  if (plans.empty()) throw InputError(refusal);
  return plans;
}

std::optional<Plan> knownWinner(const std::vector<Plan>& plans, const Tuning& tuning) {
  if (plans.size() == 1) return plans.front();
  std::multimap<double, const Plan*> byTime;
  for (const Plan& plan : plans) {
    const std::optional<double> time = scaledMicroseconds(plan.transform, tuning);
    if (!time) return std::nullopt;
    byTime.emplace(*time, &plan);
  }
  const auto& [bestTime, best] = *byTime.begin();
  for (const auto& [time, plan] : byTime) {
    const bool measured = tuning.contains(best->transform) && tuning.contains(plan->transform);
    if (plan != best && !measured && time < clearLead * bestTime) return std::nullopt;
  }
  return *best;
}

}  // namespace gpuowl
