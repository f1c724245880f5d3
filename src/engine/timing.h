// Timing by the best of a few stretches, after a warm-up.
#pragma once

#include <functional>

#include "engine/engine.h"

namespace gpuowl {

struct Timing {
  double microseconds = 0;  // per repetition
  u32 repetitions = 0;      // in all, the warm-up included
};

// Takes about `seconds`. `repeat` returns when that many repetitions are done.
Timing timeRepetitions(const std::function<void(u32 count)>& repeat, double seconds);

// Lucas-Lehmer iterations on register 0, which is held at shift 0.
Timing timeIterations(Engine& engine, double seconds);

}  // namespace gpuowl
