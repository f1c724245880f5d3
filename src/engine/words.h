// A residue as the balanced words of the transform: word j holds the bits from ceil(p j / length) on.
#pragma once

#include <span>

#include "base/residue.h"

namespace gpuowl {

// Each word lies within half its range of 0, give or take 1.
void toWords(const Residue& value, std::span<i32> words);
// The words may be of any size.
Residue fromWords(u32 exponent, std::span<const i32> words);

// How often the kernels pass on the carry that enters a run. After the first word about sqrt(length) / 6
// is left, whatever the word size. That may stay in a word whose range is 4 sqrt(length); each further
// word divides it by its range, so three suffice down to 6 bits a word.
constexpr u32 carryDepth(u32 exponent, u32 length) {
  return u64{1} << 2 * (exponent / length) >= u64{16} * length ? 1 : 3;
}

}  // namespace gpuowl
