// What trial factoring is asked to do, and how.
#pragma once

#include <chrono>

#include "base/integers.h"

namespace gpuowl {

constexpr u32 mostFactorBits = 95;

// Every prime factor q of 2^exponent-1 with 2^lowBits < q < 2^highBits.
struct FactorJob {
  u32 exponent = 0;
  u32 lowBits = 0;
  u32 highBits = 0;

  bool operator==(const FactorJob&) const = default;
};

// Throws InputError, quickly and without touching a file, if the job cannot be run.
void requireRunnable(const FactorJob& job);

struct FactorSettings {
  bool wholeRange = false;  // go on past the bit level that holds a factor
  std::chrono::duration<double> logInterval = std::chrono::seconds(10);
};

}  // namespace gpuowl
