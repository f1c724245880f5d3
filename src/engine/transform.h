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
  integer,  // an exact transform modulo several primes, in 32-bit integers
};

constexpr std::array numberTypes{NumberType::fp64, NumberType::integer};

// As -transform takes it, and as files store it.
constexpr std::string_view nameOf(NumberType type) { return type == NumberType::fp64 ? "fp64" : "integer"; }

constexpr std::optional<NumberType> numberTypeNamed(std::string_view name) {
  for (const NumberType type : numberTypes) {
    if (nameOf(type) == name) return type;
  }
  return std::nullopt;
}

struct Transform {
  NumberType type = NumberType::fp64;
  u32 length = 0;  // in words; 0 for GMP's exact arithmetic, whatever the type

  auto operator<=>(const Transform&) const = default;
};

}  // namespace gpuowl
