// The tables of the device's sieve (cl/factor/sieve.cl), and the plain sieve that checks it.
#pragma once

#include <vector>

#include "jobs/tf/level.h"

namespace gpuowl {

// How the kernels divide their work.
struct KernelShape {
  static constexpr u32 patternRun = 8;  // words that a thread copies at once
  static constexpr u32 primeRun = 4;    // large primes that it loads at once

  u32 groupSize = 0;
  u32 segmentWords = 0;  // a multiple of patternRun * groupSize
  u32 atOnce = 0;        // candidates that a thread tests together
  u32 deepestPrime = 0;

  u32 segmentLength() const { return 32 * segmentWords; }
};

// SieveModulus in cl/factor/sieve.cl.
struct SieveModulus {
  u32 period = 0;
  u32 advance = 0;
};

struct SieveTables {
  std::vector<SieveModulus> moduli;
  std::vector<u32> multipliers;  // one for each modulus
  std::vector<u32> patterns;     // the tables of the first `patternCount` moduli, one after another
  u32 patternCount = 0;
  u32 firstLarge = 0;
  u32 longestStretch = 0;  // for which the phases are exact
};

class Sieve {
 public:
  // Goes as deep as pays on the level, but never as far as a candidate, which could be a prime itself.
  Sieve(const Level& level, const KernelShape& shape);

  SieveTables tables() const;
  // The indices of the candidates that none of the primes divides.
  std::vector<u32> survivors(const Stretch& stretch) const;

 private:
  struct Prime {
    u32 value;
    u32 multiplier;  // it first divides the candidate whose index is first * multiplier modulo the prime
  };

  u64 spacing_;
  KernelShape shape_;
  std::vector<Prime> primes_;
};

}  // namespace gpuowl
