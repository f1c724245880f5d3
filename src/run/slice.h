// How many iterations to give the device at a time, so that a stop is noticed quickly and the calls cost
// nothing. Engines block once they are a little ahead of the device, so the time of a call follows the
// device's.
#pragma once

#include <algorithm>
#include <chrono>

#include "base/integers.h"

namespace gpuowl {

class Slice {
 public:
  u32 length() const { return length_; }

  // `whole` says that the call which took this time was not cut short.
  void adapt(std::chrono::nanoseconds took, bool whole) {
    constexpr std::chrono::milliseconds aim{40};
    constexpr u32 longest = 1 << 14;
    if (took > 2 * aim) {
      length_ = (length_ + 1) / 2;
    } else if (took < aim && whole) {
      length_ = std::min(2 * length_, longest);
    }
  }

 private:
  u32 length_ = 1;
};

}  // namespace gpuowl
