// The host's twins of the structures that the kernels take; the files in cl/ describe them.
#pragma once

#include <optional>

#include "base/integers.h"

namespace gpuowl {

struct KernelModulus {
  u64 phaseStep;
  double smallSplit, largeSplit;
  u64 exponent;

  KernelModulus(u32 mersenneExponent, u32 length)
      : phaseStep(fraction(mersenneExponent % length, length)),
        smallSplit(splitter(mersenneExponent / length)),
        largeSplit(splitter(mersenneExponent / length + 1)),
        exponent(mersenneExponent) {}

 private:
  static u64 fraction(u64 numerator, u64 denominator) {
    return ((numerator << 32) / denominator << 32) + ((numerator << 32) % denominator << 32) / denominator;
  }
  static double splitter(u32 wordSize) { return 0x1.8p52 * ((1U << wordSize) - 1); }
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
  u32 padding = 0;  // to a uint8
};

struct KernelStatus {
  u32 largestError = 0;
  u32 stalled = 0;
  u32 firstSpare = 0, secondSpare = 0;  // pad it to 16 bytes; the kernels do not touch them
};

constexpr u32 carryTagCount = 1023;

}  // namespace gpuowl
