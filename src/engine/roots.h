// Roots of unity and of two, correctly rounded to double but for the rarest near-ties.
//
// MPFR is too slow for the million values of a long transform. It fills two tables of about the square
// root of the count in double-double precision, and each value is the product of two entries, rounded once.
#pragma once

#include <vector>

#include "base/integers.h"

namespace gpuowl {

// high + low, with `high` the nearest double.
struct Wide {
  double high = 0;
  double low = 0;
};

// Laid out like OpenCL's double2.
struct Pair {
  double x = 0;
  double y = 0;
};

// The angles 2 pi * step / count. Steps are taken modulo the count.
class UnitRoots {
 public:
  explicit UnitRoots(u32 count);

  // (cos, sin) / divisor.
  Pair cosineSine(u64 step, double divisor = 1) const;
  // (cos, tan), the tangent making up for the cosine's rounding. A right angle has a tiny cosine, not 0.
  Pair cosineTangent(u64 step) const;

 private:
  struct Root {
    Wide cosine, sine;
  };
  Root at(u64 step) const;

  u32 count_;
  std::vector<Root> fine_, coarse_;
};

// 2^(step / count), for steps below the count.
class RootsOfTwo {
 public:
  explicit RootsOfTwo(u32 count);
  double at(u32 step) const;

 private:
  std::vector<Wide> fine_, coarse_;
};

}  // namespace gpuowl
