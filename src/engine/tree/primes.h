// The primes of the factor tree, and the roots that it needs modulo them.
#pragma once

#include <array>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

// The most leaves that a plan of this length may have.
u32 mostLeavesOf(u32 length);

class TreePrime {
 public:
  // The two largest primes that suit the kernels' ranges, and have the roots for a transform of `length`
  // words.
  static std::array<TreePrime, 2> suiting(u32 length);

  u32 value() const { return value_; }
  u32 product(u32 a, u32 b) const { return static_cast<u32>(u64{a} * b % value_); }
  u32 power(u32 base, u32 exponent) const;
  u32 inverse(u32 a) const { return power(a, value_ - 2); }

  // Its power `length` is 2.
  u32 rootOfTwo() const { return rootOfTwo_; }
  // What 2 cos(2 pi step / count) is here, for each step up to count / 2. The count is at most twice the
  // leaves.
  std::vector<u32> traces(u32 count) const;

 private:
  TreePrime(u32 value, u32 rootOfTwo) : value_(value), rootOfTwo_(rootOfTwo) {}

  u32 value_;
  u32 rootOfTwo_;
};

}  // namespace gpuowl
