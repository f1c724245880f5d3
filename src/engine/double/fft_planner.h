// Plans in doubles for a length on a device, by pure functions of its limits.
#pragma once

#include <vector>

#include "engine/double/fft_plan.h"

namespace gpuowl {

// Up to `count` plans, the most promising first.
std::vector<FftPlan> fftCandidates(u32 length, const Limits& limits, size_t count);

// Floating-point operations of one iteration.
double operationsPerIteration(const FftPlan& plan);

}  // namespace gpuowl
