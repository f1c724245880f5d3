#include "engine/lengths.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "base/errors.h"
#include "base/residue.h"

namespace gpuowl {

namespace {

constexpr u32 kilo = 1024;
constexpr u32 mega = kilo * kilo;
constexpr u32 shortestLength = 512;
constexpr u32 longestLength = 64 * mega;

constexpr u32 leastBitsPerWord = 6;
// With this many more bits a word than the limit, the error of a whole test reaches 0.5.
constexpr double hopelessExtraBits = 0.3;

// Fitted to what tools/measure_limits prints on an H100: at the limit, the largest error of a
// whole test is expected near 0.33. The odd butterflies add to it, since each reuses one rounded constant.
double largestBitsPerWord(u32 length) {
  constexpr std::array lossByOddPart{0.0, 0.11, 0.04, 0.08, 0.17, 0.02, 0.02, 0.05};  // 1, 3, 5 ... 15
  // The shortest lengths would gain nothing from more, and a short test says little of the errors' tail.
  constexpr double mostBits = 21.5;
  const u32 oddPart = length >> std::countr_zero(length);
  return std::min(18.56 - 0.288 * (std::log2(length) - 22) - lossByOddPart.at(oddPart / 2), mostBits);
}

}  // namespace

std::span<const u32> fftLengths() {
  static const std::vector<u32> lengths = [] {
    std::vector<u32> result;
    for (u32 length = shortestLength; length <= longestLength;) {
      result.push_back(length);
      // Short lengths are bound by latency, so finer steps would gain nothing there.
      const u32 stepsPerOctave = length >= mega ? 8 : length >= 128 * kilo ? 4 : length >= 16 * kilo ? 2 : 1;
      length += std::bit_floor(length) / stepsPerOctave;
    }
    return result;
  }();
  return lengths;
}

u32 largestExponent(u32 length) { return static_cast<u32>(length * largestBitsPerWord(length)); }

u32 smallestExponent(u32 length) { return length * leastBitsPerWord; }

u32 shortestLengthFor(u32 exponent) {
  return *std::ranges::lower_bound(fftLengths(), exponent, {}, largestExponent);
}

u32 largestSupportedExponent() { return largestExponent(longestLength); }

void requireUsable(u32 exponent, u32 length) {
  if (exponent > largestSupportedExponent()) {
    throw InputError(
        fmt::format("exponent {} is past the limit of {}", exponent, largestSupportedExponent()));
  }
  if (exponent < 2) throw InputError(fmt::format("exponent {} is not prime: the smallest is 2", exponent));
  if (!isPrime(exponent)) {
    throw InputError(fmt::format("exponent {0} is not prime, so 2^{0}-1 is composite", exponent));
  }
  if (length == 0) return;
  if (!std::ranges::binary_search(fftLengths(), length)) {
    throw InputError(fmt::format("there is no FFT of length {}", formatLength(length)));
  }
  if (exponent > largestExponent(length) + hopelessExtraBits * length) {
    throw InputError(fmt::format("FFT {} is too small for exponent {}: it holds exponents up to {}",
                                 formatLength(length), exponent, largestExponent(length)));
  }
  if (exponent < smallestExponent(length)) {
    throw InputError(fmt::format("FFT {} is too large for exponent {}: it needs an exponent of at least {}",
                                 formatLength(length), exponent, smallestExponent(length)));
  }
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
  const std::span<const u32> lengths = fftLengths();
  const auto above = std::lower_bound(lengths.begin(), lengths.end() - 1, words);
  if (*above != words) {
    throw InputError(fmt::format("there is no FFT of length {}: the nearest {} is {}", text,
                                 *above > words ? "longer one" : "one", formatLength(*above)));
  }
  return *above;
}

}  // namespace gpuowl
