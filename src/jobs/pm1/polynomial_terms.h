// Stage 2 by evaluating a polynomial, after Montgomery and Kruppa. One term covers a whole stride.
#pragma once

#include <memory>

#include "jobs/pm1/terms.h"

namespace gpuowl::pm1 {

struct PolynomialShape {
  u32 stride = 0;
  u32 degree = 0;  // the stride's classes
  u32 block = 0;   // the terms from one convolution

  // The coefficients, and the powers that a block needs.
  u32 entries() const { return 3 * degree + 1 + block; }
};

// For the primes above `low` and up to `high`. The walk has x as its base, and must outlive the terms.
std::unique_ptr<Terms> startTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high, PolynomialShape shape);

}  // namespace gpuowl::pm1
