#include "jobs/tf/arithmetic.h"

namespace gpuowl {

// Below 58 bits two limbs are as cheap as the mixed arithmetic, and above 80 doubles are not exact enough.
std::vector<Arithmetic> usableArithmetics(const Device& device, u32 bits) {
  if (device.hasDouble && bits >= 58 && bits <= 80) return {Arithmetic::integer, Arithmetic::mixed};
  return {Arithmetic::integer};
}

std::string describeArithmetic(Arithmetic arithmetic, u32 bits) {
  return arithmetic == Arithmetic::mixed ? "FP64 and integers"
                                         : "integers, " + std::to_string(limbCount(bits)) + " limbs";
}

// Integers cannot reduce a large power to start from, but Montgomery's division gives negative ones free.
i64 ladderTop(Arithmetic arithmetic, u32 exponent) {
  return arithmetic == Arithmetic::mixed ? i64{exponent} + 1 : 1 - i64{exponent};
}

// A squaring divides by 2^radix, and so takes 2^(radix + d) to 2^(radix + 2d), or doubled to
// 2^(radix + 2d + 1): the doublings spell d. Its leading bits come from the start, and its last is 0.
Ladder makeLadder(Arithmetic arithmetic, u32 exponent, u32 bits) {
  const bool mixed = arithmetic == Arithmetic::mixed;
  const i64 radix = mixed ? 32 : 30 * limbCount(bits);
  const i64 top = ladderTop(arithmetic, exponent) - radix;
  const auto isStart = [&](i64 start) { return mixed ? start < bits + 49 : start >= 0; };
  u32 squarings = 1;
  while (!isStart(radix + (top >> squarings))) ++squarings;
  return {.start = static_cast<u32>(radix + (top >> squarings)),
          .doublings = static_cast<u32>(top | 1) << (32 - squarings)};
}

}  // namespace gpuowl
