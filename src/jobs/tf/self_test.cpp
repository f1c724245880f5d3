#include "jobs/tf/self_test.h"

#include <fmt/core.h>

#include <array>
#include <span>

#include "jobs/tf/factor_job.h"
#include "jobs/tf/sweep.h"

namespace gpuowl {
namespace {

struct KnownFactor {
  u32 exponent;
  const char* digits;
};

// From the complete factorisations of small Mersenne numbers, near the top of each width. The first is
// within both arithmetics, and all that the quick test needs.
constexpr std::array<KnownFactor, 4> knownFactors{{{109, "870035986098720987332873"},
                                                   {173, "70084436712553223"},
                                                   {97, "13842607235828485645766393"},
                                                   {193, "14732265321145317331353282383"}}};

// Small exponents take few squarings, so the samples of this one are checked too.
constexpr u32 largestPrimeExponent = 4'294'967'291;

}  // namespace

bool selfTestFactoring(const Device& device, const std::string& compilerOptions, bool quick, const Log& log) {
  bool passed = true;
  for (const KnownFactor& known : std::span(knownFactors).first(quick ? 1 : knownFactors.size())) {
    const mpz_class factor(known.digits);
    const u32 bits = bitCount(factor);
    for (const Arithmetic arithmetic : usableArithmetics(device, bits)) {
      const SearchPlan plan{.device = device, .arithmetic = arithmetic, .compilerOptions = compilerOptions};
      const bool found = findsFactor(plan, known.exponent, factor);
      const mpz_class k = factor / largestPrimeExponent / 2;
      searchLevel(plan, Level(largestPrimeExponent, bits).narrowed(k, k + 1000 * classModulus));
      log.write(fmt::format("trial factoring at {} bits in {}: {}", bits,
                            describeArithmetic(arithmetic, bits),
                            found ? "ok" : "FAILED to find " + factor.get_str()));
      passed = passed && found;
    }
  }
  return passed;
}

double benchFactoring(const Device& device, const std::string& compilerOptions, u32 exponent, u32 bits,
                      double seconds) {
  requireRunnable(FactorJob{exponent, bits - 1, bits});
  const Level level(exponent, bits);
  if (level.empty()) return 0;
  return measureSpeed(fastestPlan({.device = device, .compilerOptions = compilerOptions}, level), level,
                      seconds);
}

}  // namespace gpuowl
