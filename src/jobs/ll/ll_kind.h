// The Lucas-Lehmer test as a kind of work: Test= and DoubleCheck= lines.
#pragma once

#include <chrono>

#include "work/work_kind.h"

namespace gpuowl {

struct LucasLehmerSettings {
  std::chrono::duration<double> jacobiInterval = std::chrono::hours(1);
  u32 replayLimit = 25'000;  // up to this exponent GMP repeats the whole test, in under a second
};

const WorkKind& lucasLehmerKind();
JobPointer lucasLehmerJob(u32 exponent);

}  // namespace gpuowl
