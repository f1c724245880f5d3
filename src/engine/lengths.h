// The FFT lengths, counted in words, and the exponents that each can hold.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/integers.h"

namespace gpuowl {

constexpr u32 smallestFftExponent = 10'000;

// Whether GMP does the arithmetic. `length` is the one asked for, or 0.
constexpr bool runsOnGmp(u32 exponent, u32 length) { return exponent < smallestFftExponent && length == 0; }

// In ascending order.
std::span<const u32> fftLengths();

// The largest exponent for which a whole test is expected to stay below the round-off limit.
u32 largestExponent(u32 length);
// Below this the words are so short that carries would not die out.
u32 smallestExponent(u32 length);
// The shortest length whose limit is not below the exponent, which must be supported.
u32 shortestLengthFor(u32 exponent);
// The limit of the longest length.
u32 largestSupportedExponent();

// Throws InputError unless the exponent is a prime within range and `length`, if not 0, can hold it.
// A length may be asked for a little past largestExponent(); the round-off check guards that.
void requireUsable(u32 exponent, u32 length);

// "512", "4K", "4.5M". Parsing accepts either letter case, and throws InputError for other text or
// for a length that is not one of fftLengths().
std::string formatLength(u32 length);
u32 parseLength(std::string_view text);

}  // namespace gpuowl
