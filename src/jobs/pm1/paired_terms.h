// Stage 2 by prime pairing.
#pragma once

#include <memory>

#include "jobs/pm1/pairing.h"
#include "jobs/pm1/terms.h"

namespace gpuowl::pm1 {

// For the primes above `low` and up to `high`. The walk has x as its base, and must outlive the terms.
std::unique_ptr<Terms> startTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high, PairingShape shape);

}  // namespace gpuowl::pm1
