// The bounds of a P-1 run. It finds a factor 2kp+1 if k's prime powers are at most B1, but for one prime that
// may be as large as B2.
#pragma once

#include "base/integers.h"

namespace gpuowl::pm1 {

// Stage 2 leaves the primes 2 and 3 to stage 1.
constexpr u32 leastB1 = 3;
// Either stage then takes about as long as a whole test of 140M.
constexpr u32 largestB1 = 100'000'000;
constexpr u32 largestB2 = 4'000'000'000;

// In a request, 0 leaves a bound to the program. B2 = B1 means no stage 2.
struct Bounds {
  u32 b1 = 0;
  u32 b2 = 0;

  // With `other`'s for those that are open.
  Bounds filledFrom(Bounds other) const { return {b1 == 0 ? other.b1 : b1, b2 == 0 ? other.b2 : b2}; }
  bool operator==(const Bounds&) const = default;
};

}  // namespace gpuowl::pm1
