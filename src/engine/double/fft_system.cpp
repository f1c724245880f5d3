#include "engine/double/fft_system.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/double/fft_planner.h"
#include "engine/double/fft_source.h"

namespace gpuowl {

namespace {

Plan planOfFft(const FftPlan& details) {
  Plan plan = details.outline();
  plan.text = details.text();
  plan.doubleOperations = operationsPerIteration(details);
  return plan;
}

}  // namespace

std::span<const u32> FftSystem::lengths() const {
  static const std::vector<u32> all = [] {
    std::vector<u32> result;
    for (u32 length = 512; length <= 64 << 20;) {
      result.push_back(length);
      // Short lengths are bound by latency, so finer steps would gain nothing there.
      const u32 stepsPerOctave = length >= 1 << 20 ? 8 : length >= 128 << 10 ? 4 : length >= 16 << 10 ? 2 : 1;
      length += std::bit_floor(length) / stepsPerOctave;
    }
    return result;
  }();
  return all;
}

// Fitted to what tools/measure_limits prints on an H100: at the limit, the largest error of a
// whole test is expected near 0.33. The odd butterflies add to it, since each reuses one rounded constant.
double FftSystem::mostBitsPerWord(u32 length) const {
  constexpr std::array lossByOddPart{0.0, 0.11, 0.04, 0.08, 0.17, 0.02, 0.02, 0.05};  // 1, 3, 5 ... 15
  // The shortest lengths would gain nothing from more, and a short test says little of the errors' tail.
  constexpr double mostBits = 21.5;
  const u32 oddPart = length >> std::countr_zero(length);
  return std::min(18.56 - 0.288 * (std::log2(length) - 22) - lossByOddPart.at(oddPart / 2), mostBits);
}

std::vector<Plan> FftSystem::candidates(u32 length, const Limits& limits, size_t count) const {
  std::vector<Plan> plans;
  std::ranges::transform(fftCandidates(length, limits, count), std::back_inserter(plans), planOfFft);
  return plans;
}

std::optional<Plan> FftSystem::parse(std::string_view text) const {
  const std::optional<FftPlan> details = FftPlan::parse(text);
  return details ? std::optional(planOfFft(*details)) : std::nullopt;
}

Recipe FftSystem::recipe(const Plan& plan, u32 exponent) const {
  return fftRecipe(FftPlan::parse(plan.text).value(), exponent);
}

}  // namespace gpuowl
