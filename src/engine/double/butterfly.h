// How the butterflies of cl/number/double/butterfly.cl break a radix into its prime factors.
#pragma once

#include <vector>

#include "base/integers.h"

namespace gpuowl {

constexpr u32 largestRadix = 32;

bool isRadix(u32 number);

struct ButterflyLevel {
  u32 factor;
  u32 blocks;    // the product of the earlier levels' factors
  u32 distinct;  // the blocks that have twiddles of their own; the others use the same a quarter turn on
  u32 firstTwiddle;
};

// One 2 first, so that a table can treat the upper half of the points as negative; then the odd primes,
// largest first; then the other 2s, which share each twiddle between two blocks.
std::vector<ButterflyLevel> butterflyLevels(u32 radix);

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
