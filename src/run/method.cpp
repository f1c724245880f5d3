#include "run/method.h"

#include <random>

namespace gpuowl {

u32 startShiftFor(u32 exponent, u32 shift, u32 iteration) {
  return timesPower(shift, exponent / 2 + 1, iteration, exponent);
}

u32 randomShift(u32 exponent) {
  std::random_device random;
  return std::uniform_int_distribution<u32>(1, exponent - 1)(random);
}

}  // namespace gpuowl
