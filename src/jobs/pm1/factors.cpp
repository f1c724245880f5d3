#include "jobs/pm1/factors.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "base/errors.h"
#include "base/primes.h"
#include "jobs/pm1/strides.h"

namespace gpuowl::pm1 {

namespace {

bool isProbablePrime(const mpz_class& number) { return mpz_probab_prime_p(number.get_mpz_t(), 25) != 0; }

// Splits a product of factors that P-1 has found by doing stage 1 modulo that small number, as far as stage 2
// went, and watching for the prime at which the first of them appears.
class Splitter {
 public:
  Splitter(u32 exponent, u32 limit, std::stop_token stop)
      : exponent_(exponent), limit_(limit), stop_(std::move(stop)) {}

  void split(const mpz_class& number, std::vector<mpz_class>& parts) const {
    if (number == 1) return;
    const mpz_class divisor = isProbablePrime(number) ? number : divisorOf(number);
    if (divisor == number) return parts.push_back(number);
    split(divisor, parts);
    split(number / divisor, parts);
  }

 private:
  struct Sighting {
    u32 prime;
    mpz_class divisor;
  };

  // Where all factors appear at one prime, that prime goes first and the others decide. Another base helps
  // where the orders of 3 are wholly alike. Gives `number` if nothing does.
  mpz_class divisorOf(const mpz_class& number) const {
    for (const u32 base : primesBetween(2, 100)) {
      mpz_class start = powerModulo(base, mpz_class(exponent_) * 2, number);
      while (start != 1) {
        const std::optional<Sighting> sighting = firstSighting(start, number);
        if (!sighting) return number;
        if (sighting->divisor != number) return sighting->divisor;
        start = powerModulo(start, sighting->prime, number);
      }
    }
    return number;
  }

  std::optional<Sighting> firstSighting(mpz_class value, const mpz_class& number) const {
    constexpr u32 batch = 4096;
    for (u32 low = 0; low < limit_ && !stop_.stop_requested(); low += batch) {
      const std::vector<u32> steps = stepsBetween(low, low + batch);
      mpz_class power = 1;
      for (const u32 prime : steps) power *= prime;
      const mpz_class after = powerModulo(value, power, number);
      if (gcd(after - 1, number) == 1) {
        value = after;
        continue;
      }
      for (const u32 prime : steps) {
        value = powerModulo(value, prime, number);
        if (const mpz_class divisor = gcd(value - 1, number); divisor != 1) return {{prime, divisor}};
      }
    }
    return std::nullopt;
  }

  // The terms of stage 2 also hold small primes, beyond their powers in stage 1.
  static std::vector<u32> stepsBetween(u32 low, u32 high) {
    std::vector<u32> steps;
    for (const u32 prime : primesBetween(low, high)) {
      steps.insert(steps.end(), prime < 65'536 ? 64 / (std::bit_width(prime) - 1) : 1, prime);
    }
    return steps;
  }

  u32 exponent_;
  u32 limit_;
  std::stop_token stop_;
};

}  // namespace

std::vector<mpz_class> newFactors(const Residue& value, const std::vector<mpz_class>& known, Bounds bounds,
                                  const std::stop_token& stop) {
  const u32 exponent = value.exponent();
  const mpz_class mersenne = mersenneNumber(exponent);
  mpz_class found = gcd(value.value(), mersenne);
  const bool whole = found == mersenne;
  for (const mpz_class& factor : known) found /= gcd(found, factor);

  // A term without a partner reaches up to a stride beyond B2.
  std::vector<mpz_class> factors;
  Splitter(exponent, bounds.b2 + strides.back().length, stop).split(found, factors);
  // A zero says nothing of what cannot be split.
  if (whole) {
    std::erase_if(factors,
                  [&](const mpz_class& factor) { return factor == mersenne || !isProbablePrime(factor); });
  }
  for (const mpz_class& factor : factors) {
    if (powerModulo(2, exponent, factor) != 1) {
      throw RunError(
          fmt::format("P-1 of {} gave a false factor: this computer's memory is faulty", exponent));
    }
  }
  std::sort(factors.begin(), factors.end());
  return factors;
}

}  // namespace gpuowl::pm1
