// The twiddles and weights of a plan, in one array. Its layout does not depend on the exponent.
#pragma once

#include <vector>

#include "engine/double/fft_plan.h"
#include "engine/roots.h"

namespace gpuowl {

struct Tables {
  // Where each part starts; the kernel files describe the parts.
  struct OfStage {
    u32 forward = 0;
    u32 inverse = 0;
    u32 blocks = 0;
  };
  std::vector<OfStage> columnStages, rowStages;
  u32 pairRoots = 0;
  u32 weights = 0;
  u32 inverseWeights = 0;
  u32 middleTables = 0;
  u32 rowTables = 0;

  std::vector<Pair> values;
};

Tables makeTables(const FftPlan& plan, u32 exponent);

}  // namespace gpuowl
