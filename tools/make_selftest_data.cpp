// Prints selftest-data/references.csv, computed with GMP alone in about two minutes.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "selftest/references.h"

namespace gpuowl {

namespace {

// Below this, GMP can afford many steps, one by one.
constexpr u32 smallestFractionExponent = 2'000'000;
constexpr u32 manySteps = 100;
constexpr u32 fractionSteps = 4;

// The kernels that multiply add half to a length's compilation, which is most of the self-test's time.
constexpr std::array<std::string_view, 8> multiplyingLengths{"1K",   "160K", "2M",  "4M",
                                                             "7.5M", "8M",   "16M", "60M"};

Reference computeReference(u32 length, ExponentRange end) {
  const u32 exponent = primeAtMost(std::midpoint(end.first, end.last));
  const bool stepwise = exponent < smallestFractionExponent;
  const bool multiplies = std::ranges::count(multiplyingLengths, formatLength(length)) != 0;
  const Exercise exercise{stepwise ? manySteps : fractionSteps, multiplies};
  const Residue result =
      stepwise ? perform(*makeGmpEngine(exponent), exercise).value : resultAsFraction(exponent, exercise);
  return {length, exponent, exercise, fingerprint(result),
          stepwise ? "GMP step by step" : "GMP as a fraction"};
}

}  // namespace

}  // namespace gpuowl

int main() {
  using namespace gpuowl;
  fmt::print("{}\n", referencesHeading);
  for (const u32 length : fftLengths()) {
    for (const ExponentRange end : endsOf(length))
      fmt::print("{}\n", formatReference(computeReference(length, end)));
  }
}
