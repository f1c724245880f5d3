#include "engine/lengths.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/errors.h"
#include "base/residue.h"
#include "engine/number_system.h"

namespace gpuowl {

namespace {

constexpr u32 kilo = 1024;
constexpr u32 mega = kilo * kilo;

// With this many more bits a word than the limit, the error of a whole test reaches 0.5.
constexpr double hopelessExtraBits = 0.3;

}  // namespace

std::span<const u32> lengthsOf(NumberType type) { return numberSystem(type).lengths(); }

u32 largestExponent(Transform transform) {
  return static_cast<u32>(transform.length * numberSystem(transform.type).mostBitsPerWord(transform.length));
}

u32 smallestExponent(Transform transform) {
  return transform.length * numberSystem(transform.type).leastBitsPerWord();
}

u32 shortestLengthFor(u32 exponent, NumberType type) {
  return *std::ranges::lower_bound(lengthsOf(type), exponent, {}, [&](u32 length) {
    return largestExponent({type, length});
  });
}

u32 largestSupportedExponent() {
  return largestExponent({NumberType::fp64, lengthsOf(NumberType::fp64).back()});
}

std::optional<std::string> whyUnfit(u32 exponent, Transform transform) {
  if (!std::ranges::binary_search(lengthsOf(transform.type), transform.length)) {
    return fmt::format("there is no FFT of length {} for -transform {}", formatLength(transform.length),
                       nameOf(transform.type));
  }
  if (exponent > largestExponent(transform) + hopelessExtraBits * transform.length) {
    return fmt::format("FFT {} is too small for exponent {}: with -transform {} it holds exponents up to {}",
                       formatLength(transform.length), exponent, nameOf(transform.type),
                       largestExponent(transform));
  }
  if (exponent < smallestExponent(transform)) {
    return fmt::format(
        "FFT {} is too large for exponent {}: with -transform {} it needs an exponent of at least {}",
        formatLength(transform.length), exponent, nameOf(transform.type), smallestExponent(transform));
  }
  return std::nullopt;
}

void requireUsable(u32 exponent, u32 length, std::optional<NumberType> type) {
  if (exponent > largestSupportedExponent()) {
    throw InputError(
        fmt::format("exponent {} is past the limit of {}", exponent, largestSupportedExponent()));
  }
  if (exponent < 2) throw InputError(fmt::format("exponent {} is not prime: the smallest is 2", exponent));
  if (!isPrime(exponent)) {
    throw InputError(fmt::format("exponent {0} is not prime, so 2^{0}-1 is composite", exponent));
  }
  const auto holds = [&](NumberType each) {
    return each == type.value_or(each) && !whyUnfit(exponent, {each, length});
  };
  if (length == 0 || std::ranges::any_of(numberTypes, holds)) return;
  throw InputError(whyUnfit(exponent, {type.value_or(NumberType::fp64), length}).value_or(""));
}

std::string formatTransform(Transform transform) {
  return fmt::format("{} {}", formatLength(transform.length), nameOf(transform.type));
}

std::string formatLength(u32 length) {
  if (length >= mega) return fmt::format("{}M", static_cast<double>(length) / mega);
  if (length >= kilo) return fmt::format("{}K", static_cast<double>(length) / kilo);
  return fmt::format("{}", length);
}

u32 parseLength(std::string_view text) {
  double words = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, words, std::chars_format::fixed);
  const std::string_view unit(rest, end);
  const u32 scale = unit.empty()                 ? 1
                    : unit == "K" || unit == "k" ? kilo
                    : unit == "M" || unit == "m" ? mega
                                                 : 0;
  words *= scale;
  if (error != std::errc() || !(words > 0)) {
    throw InputError(fmt::format("'{}' is not an FFT length: write it like 4M, 4.5M or 896K", text));
  }
  // Doubles have all the lengths of the other types.
  const std::span<const u32> lengths = lengthsOf(NumberType::fp64);
  const auto above = std::lower_bound(lengths.begin(), lengths.end() - 1, words);
  if (*above != words) {
    throw InputError(fmt::format("there is no FFT of length {}: the nearest {} is {}", text,
                                 *above > words ? "longer one" : "one", formatLength(*above)));
  }
  return *above;
}

}  // namespace gpuowl
