// What P-1 costs and saves, and the bounds at which it saves most.
#pragma once

#include "engine/engine.h"
#include "jobs/pm1/bounds.h"
#include "jobs/pm1/means.h"

namespace gpuowl::pm1 {

struct DeviceCosts {
  double secondsPerSquaring = 0;
  StageTwoCosts stageTwo{};
};

// Takes about a third of a second, or a few dozen squarings. Overwrites registers and operands.
DeviceCosts measureCosts(Engine& engine);
// The same for a product within a convolution, which needs a kernel of its own.
double secondsPerSummand(Engine& engine);

// How far GIMPS has usually trial factored before P-1: 77 bits at 140M.
u32 usualFactoredBits(u32 exponent);

// All amounts are in squarings.
struct Economy {
  u32 exponent = 0;
  double factoredBits = 0;
  double worth = 0;  // of a factor: the testing that it saves
  Means means{};

  double chance(Bounds bounds) const;
  // Infinite if stage 2 does not fit.
  double cost(Bounds bounds) const;
  // Expected; it may be negative.
  double gain(Bounds bounds) const { return chance(bounds) * worth - cost(bounds); }
  // `given`, with round numbers for what it leaves open.
  Bounds bestBounds(Bounds given) const;
};

}  // namespace gpuowl::pm1
