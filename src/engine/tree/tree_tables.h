// The twiddles and weights of the factor tree, in one array. Its layout does not depend on the exponent.
#pragma once

#include <vector>

#include "engine/tree/tree_plan.h"

namespace gpuowl {

struct TreeTables {
  // Where each part starts, in units of 16 bytes; the kernel files describe the parts.
  u32 modularTwiddles = 0;
  u32 approximateTwiddles = 0;
  u32 weights = 0;
  u32 inverseWeights = 0;

  std::vector<u8> bytes;
};

TreeTables makeTreeTables(const TreePlan& plan, u32 exponent);

}  // namespace gpuowl
