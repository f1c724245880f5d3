// Prints selftest-data/references.csv. The rows that this program was built with are kept while they lie near
// an end of their length's range, and the others are computed: delete rows and rebuild to compute them anew.
// Lengths above 8M need a GPU, with about 2 GB of memory for each core of the host.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "base/errors.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"
#include "selftest/ahead.h"
#include "selftest/references.h"

namespace gpuowl {

namespace {

// GMP takes about 10 ns a bit for each step: two minutes for all the rows up to this length.
constexpr u32 longestExactLength = 8 << 20;
constexpr u32 bitStepsOfExactRow = 150'000'000;
constexpr u32 stepsOnDevice = 20;

struct End {
  u32 length;
  ExponentRange range;
};

// The plain path, since many engines share the device and none may wait for its groups.
std::string fingerprintOnDevice(Backend& backend, u32 exponent, u32 length) {
  const Reading reading = exercise(*backend.create(exponent, {length, true}), stepsOnDevice);
  if (!reading.healthy()) throw RunError(fmt::format("{} has an error of {}", exponent, reading.roundOff));
  return fingerprint(reading.value);
}

Reference referenceFor(Backend& backend, End end) {
  for (const Reference& stored : referencesOf(end.length)) {
    if (end.range.contains(stored.exponent)) return stored;
  }
  u32 exponent = std::midpoint(end.range.first, end.range.last);
  while (!isPrime(exponent)) --exponent;

  if (end.length <= longestExactLength || end.length == fftLengths().back()) {
    const u32 steps = std::clamp(bitStepsOfExactRow / exponent, 2U, 100U);
    return {end.length, exponent, steps, fingerprint(exercise(*makeGmpEngine(exponent), steps).value), "GMP"};
  }
  const u32 longer = *std::ranges::upper_bound(fftLengths(), end.length);
  const std::string lengths = fmt::format("FFT {} and {}", formatLength(end.length), formatLength(longer));
  const std::string result = fingerprintOnDevice(backend, exponent, end.length);
  if (result != fingerprintOnDevice(backend, exponent, longer)) {
    throw RunError(fmt::format("{} disagree on {}", lengths, exponent));
  }
  return {end.length, exponent, stepsOnDevice, result, lengths + " agree"};
}

void printReferences() {
  std::vector<End> ends;
  for (const u32 length : fftLengths()) {
    for (const ExponentRange range : endsOf(length)) ends.push_back({length, range});
  }
  Log log = Log::toMemory();
  OpenClBackend backend(defaultDevice(), {}, log);
  Ahead<Reference> references(ends.size(), [&](size_t index) { return referenceFor(backend, ends[index]); });
  fmt::print("{}\n", referencesHeading);
  for (size_t row = 0; row < ends.size(); ++row) {
    fmt::print("{}\n", formatReference(references.next()));
    std::fflush(stdout);
  }
}

}  // namespace

}  // namespace gpuowl

int main() try {
  gpuowl::printReferences();
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
