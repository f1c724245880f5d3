// The candidates of one bit level, in the order of the search.
//
// A factor of 2^p-1 is q = 2kp+1, and 1 or 7 modulo 8. Of the classes of k modulo 4620 = 4 * 3 * 5 * 7 * 11,
// that and the four small primes leave 960 (more if p is one of them), which are searched in turn.
#pragma once

#include <gmpxx.h>

#include <optional>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

constexpr u32 classModulus = 4620;

// From one candidate of a class to the next.
constexpr u64 candidateSpacing(u32 exponent) { return u64{2} * exponent * classModulus; }

// `length` candidates of one class.
struct Stretch {
  mpz_class first;
  u32 length = 0;
};

// All lower classes are searched, and the first `done` candidates of this one.
struct LevelPosition {
  u32 residue = 0;  // of k; classModulus at the end
  mpz_class done = 0;

  bool finished() const { return residue == classModulus; }
};

class Level {
 public:
  // Every candidate with 2^(bits-1) < q < 2^bits that is less than 2^exponent-1.
  Level(u32 exponent, u32 bits);
  // Only those with k from `firstK` to `lastK`.
  Level narrowed(const mpz_class& firstK, const mpz_class& lastK) const;

  u32 exponent() const { return exponent_; }
  u32 bits() const { return bits_; }
  // Those that can hold a prime, ascending.
  const std::vector<u32>& classes() const { return residues_; }
  bool empty() const { return lastK_ < firstK_; }
  // Roughly, in all and in one class.
  double candidates() const { return classLength() * static_cast<double>(residues_.size()); }
  double classLength() const;
  double fractionDone(const LevelPosition& position) const;

  // The stretch at `position`, which moves past it. Nothing at the end.
  std::optional<Stretch> next(LevelPosition& position, u32 longest) const;

 private:
  u32 exponent_;
  u32 bits_;
  mpz_class firstK_;
  mpz_class lastK_;
  std::vector<u32> residues_;
};

constexpr double secondsPerDay = 86400;

// GIMPS's credit for a level above 2^64, extended to all levels so that speeds compare.
double ghzDays(u32 exponent, u32 bits);

inline u32 bitCount(const mpz_class& value) { return static_cast<u32>(mpz_sizeinbase(value.get_mpz_t(), 2)); }

// GMP's own conversions take a long, which has 32 bits on Windows.
mpz_class fromWord64(u64 value);
u64 lowWord64(const mpz_class& value);

}  // namespace gpuowl
