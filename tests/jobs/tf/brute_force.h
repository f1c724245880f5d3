// What the tests of trial factoring compare with: every k in turn, without classes or a sieve.
#pragma once

#include <random>
#include <vector>

#include "base/residue.h"
#include "jobs/tf/factor_job.h"

namespace gpuowl {

inline std::vector<mpz_class> bruteForceFactors(const FactorJob& job) {
  const mpz_class two = 2;
  const mpz_class step = two * job.exponent;
  const mpz_class low = mpz_class(1) << job.lowBits;
  const mpz_class high =
      job.highBits < job.exponent ? mpz_class(mpz_class(1) << job.highBits) : mersenneNumber(job.exponent);
  std::vector<mpz_class> factors;
  mpz_class power;
  for (mpz_class q = (low + step - 1) / step * step + 1; q < high; q += step) {
    mpz_powm_ui(power.get_mpz_t(), two.get_mpz_t(), job.exponent, q.get_mpz_t());
    if (power == 1 && mpz_probab_prime_p(q.get_mpz_t(), 30) != 0) factors.push_back(q);
  }
  return factors;
}

// A prime below 2^bits, and mostly above half that.
inline u32 randomExponent(std::mt19937_64& random, u32 bits) {
  return primeAtMost(static_cast<u32>((random() | u64{1} << 63) >> (64 - bits)));
}

}  // namespace gpuowl
