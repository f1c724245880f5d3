#include "engine/tree/primes.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "base/residue.h"
#include "engine/tree/tree_plan.h"

namespace gpuowl {

namespace {

// The ranges of cl/number/tree/modular.cl hold between these.
constexpr u32 smallestTreePrime = 0.75 * (1 << 29);
constexpr u32 largestTreePrime = 1.15 * (1 << 29);

// As the prime is 7 modulo 8, the order of 2 is odd. It has a root if that order shares no factor with the
// length.
std::optional<u32> rootOfTwoModulo(u32 prime, u32 length) {
  u32 order = prime - 1;
  while (std::gcd(order, length) != 1) order /= std::gcd(order, length);
  if (timesPower(1, 2, order, prime) != 1) return std::nullopt;
  mpz_class inverse;
  mpz_invert(inverse.get_mpz_t(), mpz_class(length).get_mpz_t(), mpz_class(order).get_mpz_t());
  return timesPower(1, 2, static_cast<u32>(inverse.get_ui()), prime);
}

}  // namespace

// A leaf has at least four points, and the length's odd factor.
u32 mostLeavesOf(u32 length) {
  return std::min({std::bit_floor(length / 8), (1U << std::countr_zero(length)) / 2, mostLeaves});
}

std::array<TreePrime, 2> TreePrime::suiting(u32 length) {
  const u32 step = std::max(2 * mostLeavesOf(length), 1U << 16);
  std::vector<TreePrime> found;
  for (u32 prime = largestTreePrime / step * step - 1; prime >= smallestTreePrime; prime -= step) {
    if (!isPrime(prime)) continue;
    if (const auto root = rootOfTwoModulo(prime, length)) found.push_back({prime, *root});
    if (found.size() == 2) return {found[0], found[1]};
  }
  throw std::logic_error("no primes suit that length");
}

u32 TreePrime::power(u32 base, u32 exponent) const { return timesPower(1, base, exponent, value_); }

// Halving the angle takes a square root of 2 + trace, and the others follow by Chebyshev's recurrence.
std::vector<u32> TreePrime::traces(u32 count) const {
  u32 first = 0;
  for (u32 order = 4; order < count; order *= 2) first = power(first + 2, (value_ + 1) / 4);
  std::vector<u32> result{2, first};
  while (result.size() <= count / 2)
    result.push_back((product(first, result.back()) + value_ - result.end()[-2]) % value_);
  return result;
}

}  // namespace gpuowl
