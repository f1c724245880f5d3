#include "run/known_factors.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.h"
#include "base/residue.h"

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

std::vector<std::string> decimalTexts(const std::vector<mpz_class>& numbers) {
  std::vector<std::string> texts(numbers.size());
  std::ranges::transform(numbers, texts.begin(), [](const mpz_class& number) { return number.get_str(); });
  return texts;
}

}  // namespace gpuowl
