// Sums of products of an engine's operands, with one carry for each sum: what multiplying polynomials whose
// coefficients are residues needs.
#pragma once

#include <span>

#include "engine/transform.h"

namespace gpuowl {

// It must not outlive its engine, and takes only the operands that it was made for.
class Convolver {
 public:
  using Operand = u32;
  using Operands = std::span<const Operand>;

  // Among the values.
  static constexpr Operand zero = ~Operand{0};
  static constexpr u32 mostTargets = 192;

  virtual ~Convolver() = default;

  // With the reach n = taps.size() - 1, target i becomes the sum of taps[|j|] * values[i + n + j] for j from
  // -n to n. It may be values[i], but no other input.
  virtual void convolve(Operands targets, Operands taps, Operands values) = 0;
  // A target is of no other use until this has been done.
  virtual void carry(Operand target) = 0;
};

// Whether such sums stay below the round-off limit.
bool allowsReach(u32 exponent, Transform transform, u32 reach);

}  // namespace gpuowl
