// A number modulo 2^p-1, always fully reduced, with exact arithmetic by GMP.
#pragma once

#include <gmpxx.h>

#include <optional>
#include <span>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

// GMP's own conversions take a long, which has 32 bits on Windows.
mpz_class toMpz(u64 value);
// The low 64 bits of a number that is not negative.
u64 toU64(const mpz_class& value);

mpz_class mersenneNumber(u32 exponent);
mpz_class powerModulo(const mpz_class& base, const mpz_class& power, const mpz_class& modulus);

// Exact for every 32-bit number.
bool isPrime(u32 number);
// `number` must be at least 2.
u32 primeAtMost(u32 number);

// value * base^power modulo `modulus`. A shift doubles with each squaring, modulo the exponent.
u32 timesPower(u32 value, u32 base, u32 power, u32 modulus);
inline u32 shiftAfter(u32 shift, u32 squarings, u32 exponent) {
  return timesPower(shift, 2, squarings, exponent);
}

class Residue {
 public:
  // Any integer is accepted, negative ones too, and reduced.
  Residue(u32 exponent, mpz_class value);

  static Residue powerOfTwo(u32 exponent, u32 bit);
  static Residue random(u32 exponent, u64 seed);
  // 1 / divisor, in time linear in the exponent for a short divisor. Nothing if they share a factor.
  static std::optional<Residue> inverseOf(u32 exponent, const mpz_class& divisor);
  // Little-endian bytes of any length, reduced.
  static Residue fromBytes(u32 exponent, std::span<const u8> bytes);

  static constexpr u32 byteCount(u32 exponent) { return divideUp(exponent, 8); }

  u32 exponent() const { return exponent_; }
  const mpz_class& value() const { return value_; }
  // byteCount(exponent) bytes, little-endian.
  std::vector<u8> bytes() const;
  u64 res64() const { return toU64(value_); }

  // Multiplied by 2^bits and divided by it: rotations of the p bits.
  Residue shifted(u32 bits) const;
  Residue unshifted(u32 bits) const { return shifted(exponent_ - bits % exponent_); }

  Residue operator+(const Residue& other) const { return {exponent_, value_ + other.value_}; }
  Residue operator-(const Residue& other) const { return {exponent_, value_ - other.value_}; }
  Residue operator*(const Residue& other) const { return {exponent_, value_ * other.value_}; }
  bool operator==(const Residue& other) const {
    return exponent_ == other.exponent_ && value_ == other.value_;
  }

 private:
  u32 exponent_;
  mpz_class value_;
};

}  // namespace gpuowl
