#include "jobs/tf/sieve.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace gpuowl {
namespace {

// Copying a word of a table costs about as much as the strikes of two primes of this size in it.
constexpr u32 patternPrimeLimit = 256;
constexpr u32 longestPattern = 1 << 16;
constexpr double leastDepth = 1024;

u32 inverseModulo(u64 value, u32 modulus) {
  u32 remainder = modulus;
  auto nextRemainder = static_cast<u32>(value % modulus);
  i64 factor = 0;
  i64 nextFactor = 1;
  while (nextRemainder != 0) {
    factor = std::exchange(nextFactor, factor - remainder / nextRemainder * nextFactor);
    remainder = std::exchange(nextRemainder, remainder % nextRemainder);
  }
  return static_cast<u32>(factor < 0 ? factor + modulus : factor);
}

SieveModulus modulusAdvancing(u32 period, u64 distance) {
  return {period, static_cast<u32>(((distance % period << 32) + period - 1) / period)};
}

// Bit n of a table is set if one of its primes divides n. So the candidates from q on are struck as from
// bit q / spacing modulo the period, and since the period is odd, that bit begins one of its words.
void addPattern(SieveTables& tables, std::span<const u32> primes, u32 period, u64 spacing, u32 segmentWords) {
  tables.moduli.push_back(modulusAdvancing(period, segmentWords));
  tables.multipliers.push_back(inverseModulo(32 * spacing, period));
  ++tables.patternCount;
  const size_t first = tables.patterns.size();
  tables.patterns.resize(first + period + segmentWords);
  for (const u32 prime : primes) {
    for (u32 bit = 0; bit < 32 * (period + segmentWords); bit += prime) {
      tables.patterns[first + bit / 32] |= 1U << bit % 32;
    }
  }
}

}  // namespace

Sieve::Sieve(const Level& level, const KernelShape& shape)
    : spacing_(candidateSpacing(level.exponent())), shape_(shape) {
  const auto depth = static_cast<u32>(
      std::min({std::max(level.classLength() / 4, leastDepth), static_cast<double>(shape.deepestPrime),
                std::ldexp(1, static_cast<int>(level.bits()) - 1)}));
  std::vector<bool> composite(depth);
  for (u32 number = 3; number < depth; number += 2) {
    if (composite[number]) continue;
    for (u64 multiple = u64{number} * number; multiple < depth; multiple += u64{2} * number) {
      composite[multiple] = true;
    }
    if (spacing_ % number != 0) primes_.push_back({number, number - inverseModulo(spacing_, number)});
  }
  const auto large =
      std::ranges::count_if(primes_, [&](Prime prime) { return prime.value > shape.segmentLength(); });
  primes_.resize(primes_.size() -
                 static_cast<size_t>(large) % (size_t{KernelShape::primeRun} * shape.groupSize));
}

SieveTables Sieve::tables() const {
  SieveTables tables;
  auto prime = primes_.begin();
  const auto patternsEnd = std::ranges::lower_bound(primes_, patternPrimeLimit, {}, &Prime::value);
  while (prime != patternsEnd) {
    std::vector<u32> members;
    u32 period = 1;
    for (; prime != patternsEnd && period * prime->value <= longestPattern; ++prime) {
      members.push_back(prime->value);
      period *= prime->value;
    }
    addPattern(tables, members, period, spacing_, shape_.segmentWords);
  }
  tables.firstLarge = tables.patternCount;
  u32 longestPeriod = longestPattern;
  for (; prime != primes_.end(); ++prime) {
    const u32 period = prime->value;
    tables.moduli.push_back(modulusAdvancing(period, period - shape_.segmentLength() % period));
    tables.multipliers.push_back(prime->multiplier);
    if (period <= shape_.segmentLength()) ++tables.firstLarge;
    longestPeriod = std::max(longestPeriod, period);
  }
  tables.longestStretch =
      std::min(~0U / longestPeriod, (1U << 31) / shape_.segmentLength()) * shape_.segmentLength();
  return tables;
}

// It shares the multipliers with the device, so it strikes only what a prime is seen to divide.
std::vector<u32> Sieve::survivors(const Stretch& stretch) const {
  std::vector<bool> struck(stretch.length);
  for (const auto [prime, multiplier] : primes_) {
    const u64 first = mpz_fdiv_ui(stretch.first.get_mpz_t(), prime);
    for (u64 index = first * multiplier % prime; index < stretch.length; index += prime) {
      if ((first + spacing_ % prime * index) % prime == 0) struck[index] = true;
    }
  }
  std::vector<u32> indices;
  for (u32 index = 0; index < stretch.length; ++index) {
    if (!struck[index]) indices.push_back(index);
  }
  return indices;
}

}  // namespace gpuowl
