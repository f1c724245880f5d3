// Prints selftest-data/references.csv, computed with GMP alone in about four minutes. Rows that still suit
// their lengths are kept, unless there is an argument.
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
constexpr std::array<std::string_view, 9> multiplyingLengths{"1K",   "160K", "2M",  "4M", "4.5M",
                                                             "7.5M", "8M",   "16M", "60M"};

Reference computeReference(Transform transform, ExponentRange end) {
  const u32 exponent = primeAtMost(std::midpoint(end.first, end.last));
  const bool stepwise = exponent < smallestFractionExponent;
  const bool multiplies = std::ranges::count(multiplyingLengths, formatLength(transform.length)) != 0;
  const Exercise exercise{stepwise ? manySteps : fractionSteps, multiplies};
  const Residue result =
      stepwise ? perform(*makeGmpEngine(exponent), exercise).value : resultAsFraction(exponent, exercise);
  return {transform, exponent, exercise, fingerprint(result),
          stepwise ? "GMP step by step" : "GMP as a fraction"};
}

}  // namespace

}  // namespace gpuowl

int main(int argumentCount, char**) {
  using namespace gpuowl;
  fmt::print("{}\n", referencesHeading);
  for (const NumberType type : numberTypes) {
    for (const u32 length : lengthsOf(type)) {
      const std::vector<Reference> stored =
          argumentCount > 1 ? std::vector<Reference>() : referencesOf({type, length});
      for (const ExponentRange end : endsOf({type, length})) {
        const auto kept =
            std::ranges::find_if(stored, [&](const Reference& row) { return end.contains(row.exponent); });
        fmt::print("{}\n",
                   formatReference(kept != stored.end() ? *kept : computeReference({type, length}, end)));
      }
    }
  }
}
