// The time of an iteration, measured on a number whose result can be checked.
#pragma once

#include "engine/engine.h"

namespace gpuowl {

struct Timing {
  double microseconds = 0;  // per Lucas-Lehmer iteration, the best of a few stretches
  u32 iterations = 0;       // in all
};

// Iterates on register 0, held at shift 0, for about `seconds`.
Timing timeIterations(Engine& engine, double seconds);

}  // namespace gpuowl
