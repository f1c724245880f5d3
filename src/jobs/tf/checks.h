// Nothing that the device reports is believed: GMP redoes each remainder and confirms each factor.
#pragma once

#include <span>
#include <vector>

#include "jobs/tf/arithmetic.h"
#include "jobs/tf/sieve.h"
#include "work/work_kind.h"

namespace gpuowl {

// The device's work differs from the host's, so it may have missed a factor.
struct FactorMismatch : DeviceFailure {
  explicit FactorMismatch(const std::string& detail);
};

// Report in cl/factor/search.cl.
struct Report {
  u32 stretch = 0;
  u32 index = 0;
  u32 remainder = 0;
};

// The work of one launch. The device reports every survivor of the sample, a part of one stretch.
struct Round {
  std::vector<Stretch> stretches;
  u32 sampleStretch = 0;
  u32 sampleStart = 0;
  u32 sampleLength = 0;
};

// Returns the reported candidates that divide 2^exponent-1. Throws FactorMismatch.
std::vector<mpz_class> checkReports(u32 exponent, Arithmetic arithmetic, const Sieve& sieve,
                                    const Round& round, std::span<const Report> reports);

// The prime factors of a divisor of 2^exponent-1, ascending.
std::vector<mpz_class> primeParts(u32 exponent, const mpz_class& divisor);

}  // namespace gpuowl
