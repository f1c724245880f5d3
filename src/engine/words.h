// A residue as the balanced words of the transform: word j holds the bits from ceil(p j / length) on.
// They are stored as cl/shape/words.cl describes, in u32 or u64.
#pragma once

#include <optional>
#include <span>

#include "base/residue.h"

namespace gpuowl {

constexpr u32 storedWordFactor = 255;

// Each word lies within half its range of 0.
template <typename Stored>
void toWords(const Residue& value, std::span<Stored> words);

// The words may be of any size that passes their check. Nothing if one fails it.
template <typename Stored>
std::optional<Residue> fromWords(u32 exponent, std::span<const Stored> words);

}  // namespace gpuowl
