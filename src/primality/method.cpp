#include "primality/method.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace gpuowl {

namespace {

u32 timesPower(u32 value, u32 base, u32 power, u32 modulus) {
  mpz_class result = base;
  mpz_powm_ui(result.get_mpz_t(), result.get_mpz_t(), power, mpz_class(modulus).get_mpz_t());
  return static_cast<u32>(u64{result.get_ui()} * value % modulus);
}

}  // namespace

Residue Finding::receive(std::future<Reading>& pending) {
  Reading reading = pending.get();
  if (arrival == Clock::time_point()) arrival = Clock::now();
  require(!reading.stalled, Symptom::stall);
  require(!std::isnan(reading.roundOff), Symptom::invalid);
  require(reading.healthy(), Symptom::roundOff);
  roundOff = std::max(roundOff, reading.roundOff);
  return std::move(reading.value);
}

u32 shiftAt(u32 exponent, u32 startShift, u32 iteration) {
  return timesPower(startShift, 2, iteration, exponent);
}

u32 startShiftFor(u32 exponent, u32 shift, u32 iteration) {
  return timesPower(shift, exponent / 2 + 1, iteration, exponent);
}

u32 randomShift(u32 exponent) {
  std::random_device random;
  return std::uniform_int_distribution<u32>(1, exponent - 1)(random);
}

// The residue is 1/d for a random d of two words. Its digits are those of a multiply-with-carry generator, as
// good as random to an FFT, yet all its powers are fractions with short terms. So GMP checks the engine
// exactly and in linear time, where squaring 149 million bits would take it seconds.
std::future<Finding> checkEngine(Engine& engine, TestKind kind) {
  constexpr u32 squarings = 3;
  const u32 exponent = engine.exponent();
  mpz_class denominator = Residue::random(127, std::random_device()()).value();
  mpz_class inverse = mersenneNumber(exponent);
  while (gcd(denominator, inverse) != 1) ++denominator;
  mpz_invert(inverse.get_mpz_t(), denominator.get_mpz_t(), inverse.get_mpz_t());

  mpz_class numerator = 1;
  const u32 startShift = randomShift(exponent);
  u32 shift = shiftAt(exponent, startShift, squarings);
  engine.write(0, Residue(exponent, std::move(inverse)).shifted(startShift));
  if (kind == TestKind::lucasLehmer) {
    engine.squareMinusTwo(0, squarings, startShift);
    for (u32 step = 0; step < squarings; ++step) {
      denominator *= denominator;
      numerator = numerator * numerator - 2 * denominator;
    }
  } else {
    engine.copy(1, 0);
    engine.square(0, squarings);
    engine.multiply(0, 1);
    mpz_pow_ui(denominator.get_mpz_t(), denominator.get_mpz_t(), (1U << squarings) + 1);
    shift = static_cast<u32>((u64{shift} + startShift) % exponent);
  }

  return std::async(std::launch::async, [=, reading = engine.read(0)]() mutable {
    Finding finding;
    const Residue product = finding.receive(reading) * Residue(exponent, denominator);
    finding.require(product == Residue(exponent, numerator).shifted(shift), Symptom::miscomputed);
    return finding;
  });
}

}  // namespace gpuowl
