// Stage 2: the product of the terms of either method, with the checks that there are for it.
#pragma once

#include "jobs/pm1/bounds.h"
#include "jobs/pm1/means.h"
#include "jobs/pm1/stage.h"

namespace gpuowl::pm1 {

// Stage 2 counts an iteration for so many numbers, which take about one term. Unlike the count of terms, that
// does not depend on the memory.
constexpr u32 numbersPerIteration = 32;

constexpr u32 stageTwoIterations(u32 b1, u32 covered) { return divideUp(covered - b1, numbersPerIteration); }

// `state` has the end of stage 1. A check comes about every `checkInterval` squarings' time.
std::unique_ptr<Stage> startStageTwo(Engine& engine, Bounds bounds, const StageTwoPlan& plan, State state,
                                     u32 checkInterval);

}  // namespace gpuowl::pm1
