#include "engine/probe.h"

#include <random>

#include "base/errors.h"

namespace gpuowl {

std::future<Probe> startProbe(Engine& engine, bool multiplying) {
  // Enough to pass through every kernel, and round the resident kernel's loop.
  constexpr u32 squarings = 3;
  const u32 exponent = engine.exponent();
  std::random_device random;
  mpz_class denominator = Residue::random(127, random()).value();
  std::optional<Residue> start;
  while (!start) start = Residue::inverseOf(exponent, ++denominator);

  mpz_class numerator = 1;
  u32 shift = multiplying ? 0 : random() % exponent;
  engine.write(0, start->shifted(shift));
  if (multiplying) {
    engine.copy(1, 0);
    engine.square(0, squarings);
    engine.multiply(0, 1);
    mpz_pow_ui(denominator.get_mpz_t(), denominator.get_mpz_t(), (1U << squarings) + 1);
  } else {
    shift = engine.squareMinusTwo(0, squarings, shift);
    for (u32 step = 0; step < squarings; ++step) {
      denominator *= denominator;
      numerator = numerator * numerator - 2 * denominator;
    }
  }

  return std::async(std::launch::async, [=, pending = engine.read(0)]() mutable {
    Probe probe{pending.get()};
    probe.exact =
        probe.reading.value * Residue(exponent, denominator) == Residue(exponent, numerator).shifted(shift);
    return probe;
  });
}

void requirePassedProbe(Engine& engine) {
  const Probe probe = startProbe(engine, false).get();
  if (probe.reading.stalled) throw RunError("a wait between groups ran out");
  if (!probe.exact || probe.reading.damaged) throw RunError("a wrong residue in a test of the kernels");
}

}  // namespace gpuowl
