#include "jobs/tf/checks.h"

#include <algorithm>

#include "base/residue.h"

namespace gpuowl {
namespace {

// The device leaves a remainder within q of the least one, but gives a factor's as 2 itself.
bool remainderAgrees(u32 word, const mpz_class& remainder, const mpz_class& q) {
  if (remainder == 2) return word == 2;
  const u32 difference = word - static_cast<u32>(remainder.get_ui());
  const auto low = static_cast<u32>(q.get_ui());
  return difference == 0 || difference == low || difference == -low;
}

// Pollard's rho. Every prime factor is 1 modulo 2p, so the map x^2p + c has few values and cycles early.
mpz_class properDivisor(u32 exponent, const mpz_class& composite) {
  const mpz_class power = mpz_class(exponent) * 2;
  for (u32 constant = 1;; ++constant) {
    const auto step = [&](const mpz_class& x) -> mpz_class {
      return powerModulo(x, power, composite) + constant;
    };
    mpz_class slow = constant + 2;
    mpz_class fast = slow;
    mpz_class divisor = 1;
    while (divisor == 1) {
      slow = step(slow);
      fast = step(step(fast));
      divisor = gcd(slow - fast, composite);
    }
    if (divisor != composite) return divisor;
  }
}

}  // namespace

FactorMismatch::FactorMismatch(const std::string& detail)
    : DeviceFailure("the device miscomputes, so trial factoring could miss a factor: " + detail +
                    "; check its clocks, cooling and driver, and any -cl options") {}

std::vector<mpz_class> checkReports(u32 exponent, Arithmetic arithmetic, const Sieve& sieve,
                                    const Round& round, std::span<const Report> reports) {
  const mpz_class spacing = fromWord64(candidateSpacing(exponent));
  const i64 top = ladderTop(arithmetic, exponent);
  const mpz_class power = fromWord64(static_cast<u64>(std::abs(top))) * (top < 0 ? -1 : 1);
  std::vector<mpz_class> divisors;
  std::vector<u32> sampled;
  for (const Report& report : reports) {
    if (report.stretch >= round.stretches.size() || report.index >= round.stretches[report.stretch].length) {
      throw FactorMismatch("it tested a number that is no candidate");
    }
    const mpz_class q = round.stretches[report.stretch].first + spacing * report.index;
    if (!remainderAgrees(report.remainder, powerModulo(2, power, q), q)) {
      throw FactorMismatch("its remainder for " + q.get_str() + " is not GMP's");
    }
    if (powerModulo(2, exponent, q) == 1) divisors.push_back(q);
    const u32 inSample = report.index - round.sampleStart;
    if (report.stretch == round.sampleStretch && inSample < round.sampleLength) sampled.push_back(inSample);
  }
  std::ranges::sort(sampled);
  const Stretch sample{round.stretches[round.sampleStretch].first + spacing * round.sampleStart,
                       round.sampleLength};
  if (sampled != sieve.survivors(sample)) {
    throw FactorMismatch("its sieve's survivors from " + sample.first.get_str() +
                         " on are not a plain sieve's");
  }
  return divisors;
}

std::vector<mpz_class> primeParts(u32 exponent, const mpz_class& divisor) {
  constexpr int millerRabinRounds = 40;
  std::vector<mpz_class> primes;
  for (std::vector<mpz_class> open{divisor}; !open.empty();) {
    const mpz_class part = open.back();
    open.pop_back();
    if (mpz_probab_prime_p(part.get_mpz_t(), millerRabinRounds) != 0) {
      primes.push_back(part);
    } else {
      open.push_back(properDivisor(exponent, part));
      open.emplace_back(part / open.back());
    }
  }
  std::ranges::sort(primes);
  return primes;
}

}  // namespace gpuowl
