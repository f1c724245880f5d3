#include "base/residue.h"

#include <algorithm>
#include <random>
#include <utility>

namespace gpuowl {

namespace {

// GMP converts whole words by copying, and single bytes one at a time.
constexpr size_t wordBytes = 8;
constexpr int leastSignificantFirst = -1;

}  // namespace

mpz_class toMpz(u64 value) {
  mpz_class result;
  mpz_import(result.get_mpz_t(), 1, leastSignificantFirst, wordBytes, 0, 0, &value);
  return result;
}

u64 toU64(const mpz_class& value) {
  static_assert(GMP_NUMB_BITS == 64);
  return mpz_getlimbn(value.get_mpz_t(), 0);
}

mpz_class mersenneNumber(u32 exponent) { return (mpz_class(1) << exponent) - 1; }

mpz_class powerModulo(const mpz_class& base, const mpz_class& power, const mpz_class& modulus) {
  mpz_class result;
  mpz_powm(result.get_mpz_t(), base.get_mpz_t(), power.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

// GMP starts with the Baillie-PSW test, which no composite below 2^64 passes.
bool isPrime(u32 number) { return mpz_probab_prime_p(mpz_class(number).get_mpz_t(), 1) != 0; }

u32 primeAtMost(u32 number) {
  while (!isPrime(number)) --number;
  return number;
}

u32 timesPower(u32 value, u32 base, u32 power, u32 modulus) {
  u64 result = value % modulus;
  for (u64 square = base; power != 0; power /= 2, square = square * square % modulus) {
    if (power % 2 != 0) result = result * square % modulus;
  }
  return static_cast<u32>(result);
}

Residue::Residue(u32 exponent, mpz_class value) : exponent_(exponent), value_(std::move(value)) {
  mpz_ptr number = value_.get_mpz_t();
  while (mpz_sgn(number) < 0 || mpz_sizeinbase(number, 2) > exponent) {
    const mpz_class high = value_ >> exponent;
    mpz_fdiv_r_2exp(number, number, exponent);
    value_ += high;
  }
  if (mpz_scan0(number, 0) == exponent) value_ = 0;
}

Residue Residue::powerOfTwo(u32 exponent, u32 bit) { return {exponent, mpz_class(1) << (bit % exponent)}; }

Residue Residue::random(u32 exponent, u64 seed) {
  std::vector<u64> words(exponent / 64 + 1);
  std::ranges::generate(words, std::mt19937_64(seed));
  mpz_class value;
  mpz_import(value.get_mpz_t(), words.size(), leastSignificantFirst, wordBytes, 0, 0, words.data());
  return {exponent, std::move(value)};
}

// (1 + k (2^p-1)) / divisor, for the k that makes it an integer.
std::optional<Residue> Residue::inverseOf(u32 exponent, const mpz_class& divisor) {
  mpz_class multiple = powerModulo(2, exponent, divisor);
  multiple = 1 - multiple;
  if (mpz_invert(multiple.get_mpz_t(), multiple.get_mpz_t(), divisor.get_mpz_t()) == 0) return std::nullopt;
  mpz_class value = (multiple << exponent) + (1 - multiple);
  mpz_divexact(value.get_mpz_t(), value.get_mpz_t(), divisor.get_mpz_t());
  return Residue(exponent, std::move(value));
}

Residue Residue::fromBytes(u32 exponent, std::span<const u8> bytes) {
  std::vector<u8> padded(bytes.size() + wordBytes);
  std::ranges::copy(bytes, padded.begin());
  mpz_class value;
  mpz_import(value.get_mpz_t(), padded.size() / wordBytes, leastSignificantFirst, wordBytes,
             leastSignificantFirst, 0, padded.data());
  return {exponent, std::move(value)};
}

std::vector<u8> Residue::bytes() const {
  std::vector<u8> result(byteCount(exponent_) + wordBytes);
  mpz_export(result.data(), nullptr, leastSignificantFirst, wordBytes, leastSignificantFirst, 0,
             value_.get_mpz_t());
  result.resize(byteCount(exponent_));
  return result;
}

Residue Residue::shifted(u32 bits) const { return {exponent_, value_ << (bits % exponent_)}; }

}  // namespace gpuowl
