#include "primality/prp_verdict.h"

#include <fmt/core.h>

#include "base/errors.h"

namespace gpuowl {

namespace {

// Far above all known factors of any one exponent, and small enough for a checkpoint's header.
constexpr size_t factorBitsLimit = 50'000;

}  // namespace

mpz_class factorProduct(const std::vector<mpz_class>& factors) {
  mpz_class product = 1;
  for (const mpz_class& factor : factors) product *= factor;
  return product;
}

void requireTrueFactors(u32 exponent, const std::vector<mpz_class>& factors) {
  if (factors.empty()) return;
  size_t bits = 0;
  for (const mpz_class& factor : factors) bits += mpz_sizeinbase(factor.get_mpz_t(), 2);
  if (bits > factorBitsLimit) {
    throw InputError(
        fmt::format("the known factors have {} bits, and the limit is {}", bits, factorBitsLimit));
  }
  const auto divides = [&](const mpz_class& number) {
    return number >= 2 && powerModulo(2, exponent, number) == 1;
  };
  for (const mpz_class& factor : factors) {
    if (!divides(factor)) {
      throw InputError(fmt::format("{} is not a factor of 2^{}-1", factor.get_str(), exponent));
    }
  }
  const mpz_class product = factorProduct(factors);
  if (!divides(product)) throw InputError(fmt::format("a known factor of 2^{}-1 is given twice", exponent));
  if (mpz_sizeinbase(product.get_mpz_t(), 2) == exponent) {
    throw InputError(fmt::format("the known factors leave no cofactor of 2^{}-1 to test", exponent));
  }
}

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
