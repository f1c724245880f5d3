// Which arithmetic squares a residue: a number type and a length.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string_view>

#include "base/integers.h"

namespace gpuowl {

enum class NumberType {
  fp64,     // a complex FFT in doubles
  integer,  // a factor tree modulo two primes in 32-bit integers, with FP32 for the top bits
};

constexpr std::array numberTypes{NumberType::fp64, NumberType::integer};

// As -transform takes it, and as files store it.
constexpr std::string_view nameOf(NumberType type) {
  constexpr std::array<std::string_view, numberTypes.size()> names{"fp64", "integer"};
  return names.at(static_cast<size_t>(type));
}

constexpr std::optional<NumberType> numberTypeNamed(std::string_view name) {
  for (const NumberType type : numberTypes) {
    if (nameOf(type) == name) return type;
  }
  return std::nullopt;
}

constexpr bool needsDoubles(NumberType type) { return type != NumberType::integer; }

struct Transform {
  NumberType type = NumberType::fp64;
  u32 length = 0;  // in words; 0 for GMP's exact arithmetic, whatever the type

  auto operator<=>(const Transform&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

}  // namespace gpuowl
