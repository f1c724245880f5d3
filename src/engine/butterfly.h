// What the host needs to know of the butterflies in cl/butterfly.cl.
#pragma once

#include <vector>

#include "base/integers.h"

namespace gpuowl {

constexpr u32 largestRadix = 32;

bool isRadix(u32 number);

// For a butterfly with twist w, the twiddle (w * root(block, radix))^power.
struct TwiddleTerm {
  u32 power;
  u32 block;
};

// In the order in which the kernel reads them.
std::vector<TwiddleTerm> twiddleTerms(u32 radix);

// Floating-point operations of one butterfly.
u32 operationCount(u32 radix, bool twisted);

}  // namespace gpuowl
