// The host's twins of the structures that the kernels take; the files in cl/shape and cl/device describe
// them.
#pragma once

#include <array>
#include <optional>

#include "base/integers.h"

namespace gpuowl {

struct KernelModulus {
  u64 phaseStep;
  std::array<u64, 2> forSplitting;
  u64 exponent;

  KernelModulus(u32 mersenneExponent, u32 length, std::array<u64, 2> ofNumberType)
      : phaseStep(fraction(mersenneExponent % length, length)),
        forSplitting(ofNumberType),
        exponent(mersenneExponent) {}

 private:
  static u64 fraction(u64 numerator, u64 denominator) {
    return ((numerator << 32) / denominator << 32) + ((numerator << 32) % denominator << 32) / denominator;
  }
};

struct KernelShift {
  u32 word, remainder;

  // Without a shift nothing is subtracted.
  KernelShift(std::optional<u32> shift, u32 exponent, u32 length)
      : word(shift ? static_cast<u32>(u64{*shift} * length / exponent) : length),
        remainder(static_cast<u32>(u64{shift.value_or(0)} * length % exponent)) {}
};

struct KernelSteps {
  u32 fromWords, absorbs, toWords;
  u32 tag, awaitedTag;
  KernelShift shift;
  u32 tripling = 0;
};

// It is the pattern of a fill, whose size must be a power of two.
struct KernelStatus {
  std::array<u32, 2> largestErrors{};
  std::uint16_t stalled = 0;
  std::uint16_t damaged = 0;
  u32 tableSum = 0;
};

constexpr u32 carryTagCount = 1023;

}  // namespace gpuowl
