// A time still to go, as all progress lines show it.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/integers.h"

namespace gpuowl {

// "0d 01:17", to the nearest minute.
inline std::string formatDuration(double seconds) {
  // A damaged file can hold any number.
  const u64 minutes = seconds > 0 && seconds < 1e15 ? static_cast<u64>(seconds + 30) / 60 : 0;
  return fmt::format("{}d {:02}:{:02}", minutes / (24 * 60), minutes / 60 % 24, minutes % 60);
}

}  // namespace gpuowl
