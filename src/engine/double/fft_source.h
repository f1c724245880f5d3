// The kernels' text for a plan in doubles. cl/README.md explains the generated names.
#pragma once

#include "engine/double/fft_plan.h"
#include "engine/number_system.h"

namespace gpuowl {

// How often the kernels pass on the carry that enters a run. After the first word about sqrt(length) / 6
// is left, whatever the word size. That may stay in a word whose range is 4 sqrt(length); each further
// word divides it by its range, so three suffice down to 6 bits a word.
constexpr u32 carryDepth(u32 exponent, u32 length) {
  return u64{1} << 2 * (exponent / length) >= u64{16} * length ? 1 : 3;
}

Recipe fftRecipe(const FftPlan& plan, u32 exponent);

}  // namespace gpuowl
