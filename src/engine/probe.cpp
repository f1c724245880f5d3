#include "engine/probe.h"

namespace gpuowl {

namespace {

// A prime below 2^64 whose q-1 is twice a prime: so it divides no 2^p-1 here, and its digits do not repeat.
mpz_class probeDivisor() { return mpz_class("13249961062380155507"); }

// Enough to pass through every kernel, and round the resident kernel's loop.
constexpr u32 probeSquarings = 3;

}  // namespace

Residue probeValue(u32 exponent) {
  const mpz_class divisor = probeDivisor();
  mpz_class multiple;
  mpz_powm_ui(multiple.get_mpz_t(), mpz_class(2).get_mpz_t(), exponent, divisor.get_mpz_t());
  multiple = 1 - multiple;
  mpz_invert(multiple.get_mpz_t(), multiple.get_mpz_t(), divisor.get_mpz_t());
  mpz_class value = multiple << exponent;
  value += 1 - multiple;
  mpz_divexact(value.get_mpz_t(), value.get_mpz_t(), divisor.get_mpz_t());
  return {exponent, std::move(value)};
}

bool isProbeResult(const Residue& result, u32 squarings) {
  Residue power(result.exponent(), probeDivisor());
  for (u32 step = 0; step < squarings; ++step) power = power * power;
  return (result * power).value() == 1;
}

bool passesProbe(Engine& engine) {
  engine.write(0, probeValue(engine.exponent()));
  engine.square(0, probeSquarings);
  const Reading reading = engine.read(0).get();
  return !reading.stalled && isProbeResult(reading.value, probeSquarings);
}

}  // namespace gpuowl
