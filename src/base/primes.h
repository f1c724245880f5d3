// Runs of consecutive primes.
#pragma once

#include <vector>

#include "base/integers.h"

namespace gpuowl {

// The primes above `low` and up to `high`, in order. Takes a byte of memory for every two numbers.
std::vector<u32> primesBetween(u32 low, u32 high);

}  // namespace gpuowl
