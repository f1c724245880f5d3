#include "jobs/prp/prp_verdict.h"

namespace gpuowl {

namespace {

// 3 does not divide N for an odd p, so one of `divisor` sums is a multiple of that power of 3.
Residue dividedByThrees(const Residue& residue, u32 divisor) {
  const mpz_class modulus = mersenneNumber(residue.exponent());
  mpz_class sum = residue.value();
  while (mpz_divisible_ui_p(sum.get_mpz_t(), divisor) == 0) sum += modulus;
  return {residue.exponent(), sum / divisor};
}

}  // namespace

Residue finalResidue(const Residue& reached, u32 iterations) {
  return iterations == reached.exponent() ? reached : reached * reached;
}

Residue fermatResidue(const Residue& last) { return dividedByThrees(last, 9); }

Residue reportedResidue(const Residue& last, u32 residueType) {
  if (residueType == 3 || residueType == 4) return last;
  return residueType == 2 ? dividedByThrees(last, 3) : fermatResidue(last);
}

Residue cofactorTarget(u32 exponent, const mpz_class& product, const std::stop_token& abandoned) {
  const mpz_class power = product - 1;
  Residue target(exponent, 1);
  for (size_t bit = mpz_sizeinbase(power.get_mpz_t(), 2); bit > 0 && !abandoned.stop_requested(); --bit) {
    target = target * target;
    if (mpz_tstbit(power.get_mpz_t(), bit - 1) != 0) target = Residue(exponent, target.value() * 3);
  }
  return target;
}

bool isProbablePrime(const Residue& fermat, const Residue& target, const mpz_class& product) {
  return ((fermat - target) * Residue(fermat.exponent(), product)).value() == 0;
}

}  // namespace gpuowl
