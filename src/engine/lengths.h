// The transforms' lengths, counted in words, and the exponents that each can hold.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/transform.h"

namespace gpuowl {

constexpr u32 smallestFftExponent = 10'000;

// Whether GMP does the arithmetic. `length` is the one asked for, or 0.
constexpr bool runsOnGmp(u32 exponent, u32 length) { return exponent < smallestFftExponent && length == 0; }

// In ascending order.
std::span<const u32> lengthsOf(NumberType type);

// The largest exponent for which a whole test is expected to stay below the round-off limit.
u32 largestExponent(Transform transform);
// Below this the words are so short that carries would not die out.
u32 smallestExponent(Transform transform);
// The shortest length whose limit is not below the exponent, which must be supported.
u32 shortestLengthFor(u32 exponent, NumberType type);
// Every number type reaches it.
u32 largestSupportedExponent();

// Why the transform cannot hold the exponent, if it cannot. A length may be asked for a little past
// largestExponent(); the round-off check guards that.
std::optional<std::string> whyUnfit(u32 exponent, Transform transform);
// Throws InputError unless the exponent is a prime within range and `length`, if not 0, can hold it with
// that number type, or without one with any.
void requireUsable(u32 exponent, u32 length, std::optional<NumberType> type = {});

// "512", "4K", "4.5M". Parsing accepts either letter case, and throws InputError for other text or
// for a length that no number type has.
std::string formatLength(u32 length);
u32 parseLength(std::string_view text);
// "4M fp64"
std::string formatTransform(Transform transform);

}  // namespace gpuowl
