#include "base/primes.h"

#include <algorithm>
#include <cmath>

namespace gpuowl {

std::vector<u32> primesBetween(u32 low, u32 high) {
  std::vector<u32> primes;
  if (low < 2 && high >= 2) primes.push_back(2);
  const u64 first = std::max<u64>(3, (u64{low} + 1) | 1);
  if (first > high) return primes;

  // Element i stands for first + 2i.
  std::vector<u8> composite((high - first) / 2 + 1);
  for (const u64 prime : primesBetween(2, static_cast<u32>(std::sqrt(high)))) {
    const u64 multiple = prime * std::max(prime, divideUp(first, prime) | 1);
    for (u64 index = (multiple - first) / 2; index < composite.size(); index += prime) composite[index] = 1;
  }
  for (u64 index = 0; index < composite.size(); ++index) {
    if (composite[index] == 0) primes.push_back(static_cast<u32>(first + 2 * index));
  }
  return primes;
}

}  // namespace gpuowl
