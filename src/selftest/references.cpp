#include "selftest/references.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/embedded.h"
#include "base/hash.h"
#include "base/scanner.h"
#include "engine/lengths.h"

namespace gpuowl {

namespace {

// A reference from the middle of an end stays inside it while the limits are refined by up to 1%.
constexpr double endWidth = 0.022;

// A random prime with d-1 twice a prime, so it divides no Mersenne number in our range.
mpz_class startDenominator() { return mpz_class("146192049141347568857909285990369084543"); }

u32 startShift(u32 exponent) { return exponent / 3; }

}  // namespace

Reading perform(Engine& engine, Exercise exercise) {
  constexpr Engine::Register value = 0;
  constexpr Engine::Register start = 1;
  const u32 exponent = engine.exponent();
  engine.write(value, Residue::inverseOf(exponent, startDenominator()).value().shifted(startShift(exponent)));
  if (exercise.multiplies) engine.copy(start, value);
  const u32 shift = engine.squareMinusTwo(value, exercise.steps, startShift(exponent));
  engine.square(value, 1);
  if (exercise.multiplies) engine.multiply(value, start);
  Reading reading = engine.read(value).get();
  reading.value = reading.value.unshifted(2 * shift + (exercise.multiplies ? startShift(exponent) : 0));
  return reading;
}

Residue resultAsFraction(u32 exponent, Exercise exercise) {
  const mpq_class start(1, startDenominator());
  mpq_class value = start;
  for (u32 step = 0; step < exercise.steps; ++step) value = value * value - 2;
  value *= value;
  if (exercise.multiplies) value *= start;
  return Residue::inverseOf(exponent, value.get_den()).value() * Residue(exponent, value.get_num());
}

std::string fingerprint(const Residue& value) {
  return fmt::format("{:016x},{:08x}", value.res64(), crc32Of({value.bytes()}));
}

std::string formatReference(const Reference& reference) {
  return fmt::format("{},{},{},{},{:d},{},{}", nameOf(reference.transform.type),
                     formatLength(reference.transform.length), reference.exponent, reference.exercise.steps,
                     reference.exercise.multiplies, reference.fingerprint, reference.method);
}

std::vector<Reference> referencesOf(Transform transform) {
  std::istringstream file{std::string(embeddedFile("selftest-data/references.csv"))};
  const std::string start = fmt::format("{},{},", nameOf(transform.type), formatLength(transform.length));
  std::vector<Reference> references;
  for (std::string line; std::getline(file, line);) {
    Scanner fields(line);
    if (!fields.accept(start)) continue;
    const auto exponent = fields.number<u32>();
    const Exercise exercise{fields.expect(",").number<u32>(), fields.expect(",").number<u32>() != 0};
    const size_t first = fields.expect(",").position();
    const size_t last = line.rfind(',');
    references.push_back(
        {transform, exponent, exercise, line.substr(first, last - first), line.substr(last + 1)});
  }
  return references;
}

std::vector<ExponentRange> endsOf(Transform transform) {
  const std::span<const u32> lengths = lengthsOf(transform.type);
  const auto position = std::ranges::lower_bound(lengths, transform.length);
  const u32 first = position == lengths.begin() ? smallestExponent(transform)
                                                : largestExponent({transform.type, position[-1]}) + 1;
  const u32 last = std::min(largestExponent(transform), largestSupportedExponent());
  return {{first, static_cast<u32>(first * (1 + endWidth))}, {static_cast<u32>(last * (1 - endWidth)), last}};
}

}  // namespace gpuowl
