// The number type fp64: a complex FFT in doubles.
#pragma once

#include "engine/number_system.h"

namespace gpuowl {

class FftSystem : public NumberSystem {
 public:
  std::span<const u32> lengths() const override;
  double mostBitsPerWord(u32 length) const override;
  u32 leastBitsPerWord() const override { return 6; }
  u32 wordBytes() const override { return 4; }

  std::vector<Plan> candidates(u32 length, const Limits& limits, size_t count) const override;
  std::optional<Plan> parse(std::string_view text) const override;
  Recipe recipe(const Plan& plan, u32 exponent) const override;
};

}  // namespace gpuowl
