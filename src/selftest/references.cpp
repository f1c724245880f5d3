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

}  // namespace

Reading exercise(Engine& engine, u32 steps) {
  constexpr Engine::Register value = 0;
  constexpr Engine::Register start = 1;
  const u32 exponent = engine.exponent();
  engine.write(value, Residue::random(exponent, exponent));
  engine.copy(start, value);
  engine.squareMinusTwo(value, steps, exponent / 3);
  engine.square(value, 1);
  engine.multiply(value, start);
  return engine.read(value).get();
}

std::string fingerprint(const Residue& value) {
  return fmt::format("{:016x},{:08x}", value.res64(), crc32Of({value.bytes()}));
}

std::string formatReference(const Reference& reference) {
  return fmt::format("{},{},{},{},{}", formatLength(reference.length), reference.exponent, reference.steps,
                     reference.fingerprint, reference.method);
}

std::vector<Reference> referencesOf(u32 length) {
  std::istringstream file{std::string(embeddedFile("selftest-data/references.csv"))};
  std::vector<Reference> references;
  for (std::string line; std::getline(file, line);) {
    Scanner fields(line);
    if (!fields.accept(formatLength(length) + ",")) continue;
    const auto exponent = fields.number<u32>();
    const auto steps = fields.expect(",").number<u32>();
    const size_t first = fields.expect(",").position();
    const size_t last = line.rfind(',');
    references.push_back({length, exponent, steps, line.substr(first, last - first), line.substr(last + 1)});
  }
  return references;
}

std::vector<ExponentRange> endsOf(u32 length) {
  const std::span<const u32> lengths = fftLengths();
  const auto position = std::ranges::lower_bound(lengths, length);
  const u32 first =
      position == lengths.begin() ? smallestExponent(length) : largestExponent(position[-1]) + 1;
  const u32 last = largestExponent(length);
  return {{first, static_cast<u32>(first * (1 + endWidth))}, {static_cast<u32>(last * (1 - endWidth)), last}};
}

}  // namespace gpuowl
