#include "jobs/prp/prp_verdict.h"

namespace gpuowl {

Residue fermatResidue(const Residue& last) {
  // 3 does not divide N for an odd p, so one of nine sums is a multiple of 9.
  const mpz_class modulus = mersenneNumber(last.exponent());
  mpz_class sum = last.value();
  while (mpz_divisible_ui_p(sum.get_mpz_t(), 9) == 0) sum += modulus;
  return {last.exponent(), sum / 9};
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
