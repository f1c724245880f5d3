// The number type integer: a factor tree modulo two primes, beside one in FP32.
#pragma once

#include "engine/number_system.h"

namespace gpuowl {

class TreeSystem : public NumberSystem {
 public:
  std::span<const u32> lengths() const override;
  double mostBitsPerWord(u32 length) const override;
  u32 leastBitsPerWord() const override { return 16; }
  u32 wordBytes() const override { return 8; }

  std::vector<Plan> candidates(u32 length, const Limits& limits, size_t count) const override;
  std::optional<Plan> parse(std::string_view text) const override;
  Recipe recipe(const Plan& outline, u32 exponent) const override;
};

}  // namespace gpuowl
