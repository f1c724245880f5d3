// Plans of the factor tree for a length on a device, by pure functions of its limits.
#pragma once

#include <vector>

#include "engine/tree/tree_plan.h"

namespace gpuowl {

// Up to `count` plans, the most promising first.
std::vector<TreePlan> treeCandidates(u32 length, const Limits& limits, size_t count);

}  // namespace gpuowl
