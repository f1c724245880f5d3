#include "engine/plan/plan.h"

#include <algorithm>

namespace gpuowl {

namespace {

constexpr std::array<std::string_view, 3> launchNames{"separate", "fused", "resident"};
constexpr u32 leastThreadsPerUnit = 1024;  // that any NVIDIA card runs at once

}  // namespace

std::string_view nameOf(Launches launches) { return launchNames.at(static_cast<size_t>(launches)); }

Launches launchesNamed(std::string_view name) {
  return static_cast<Launches>((std::ranges::find(launchNames, name) - launchNames.begin()) %
                               launchNames.size());
}

u32 Groups::registerLimit() const {
  const u32 warpsPerBank = divideUp(divideUp(threads, 32) * perUnit, 4);
  return std::min(512 / warpsPerBank / 8 * 8, 255U);
}

u32 Plan::localBytes() const { return std::max(columns.localBytes, rows.localBytes); }

u32 Plan::residentGroups(u32 computeUnits) const {
  return std::min(computeUnits * columns.perUnit, std::max(columns.count, rows.count));
}

u32 Plan::carrySlots(u32 computeUnits) const {
  return launches == Launches::separate ? columns.count
                                        : std::min(columns.count, computeUnits * (columns.perUnit + 1));
}

bool Limits::allow(const Groups& groups) const {
  return groups.threads <= largestGroup && groups.threads * groups.perUnit <= leastThreadsPerUnit &&
         groups.localBytes <= localPerGroup &&
         (groups.perUnit == 1 || groups.perUnit * (groups.localBytes + reservedPerGroup) <= localPerUnit);
}

bool Limits::allow(const Plan& plan) const {
  if (plan.launches > launches || !allow(plan.columns) || !allow(plan.rows)) return false;
  // Tile 0 has a resident group to itself.
  return plan.launches != Launches::resident || plan.residentGroups(computeUnits) > 1 ||
         plan.columns.count == 1;
}

}  // namespace gpuowl
