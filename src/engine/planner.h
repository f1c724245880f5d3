// Plans for a length on a device, by pure functions of its limits.
#pragma once

#include <optional>
#include <vector>

#include "engine/plan.h"

namespace gpuowl {

struct Limits {
  u32 computeUnits = 1;
  u32 largestGroup = 256;        // threads
  u32 localPerGroup = 32 << 10;  // bytes
  u32 localPerUnit = 64 << 10;
  Launches launches = Launches::separate;  // the most that may be assumed

  bool allow(const Plan& plan) const;
};

// Up to `count` plans, the most promising first by a rough model of a GPU. Empty if none fits.
std::vector<Plan> candidatePlans(u32 length, const Limits& limits, size_t count);

// Floating-point operations of one iteration.
double operationsPerIteration(const Plan& plan);

}  // namespace gpuowl
