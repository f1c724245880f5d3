// The two modular arithmetics of cl/factor, their widths, and the powers of two that each climbs.
#pragma once

#include <string>
#include <vector>

#include "opencl/device.h"

namespace gpuowl {

enum class Arithmetic {
  integer,  // any device, any level
  mixed,    // FP64 beside integers
};

std::vector<Arithmetic> usableArithmetics(const Device& device, u32 bits);

// Of 30 bits, with three bits to spare.
constexpr u32 limbCount(u32 bits) { return bits <= 57 ? 2 : bits <= 87 ? 3 : 4; }

std::string describeArithmetic(Arithmetic arithmetic, u32 bits);

// Ladder in cl/factor/search.cl.
struct Ladder {
  u32 start = 0;
  u32 doublings = 0;
};

// The power of two that the ladder reaches: p+1 or 1-p, either of which gives 2 exactly for a factor.
i64 ladderTop(Arithmetic arithmetic, u32 exponent);

// The shortest ladder for an odd exponent and candidates of `bits` bits.
Ladder makeLadder(Arithmetic arithmetic, u32 exponent, u32 bits);

}  // namespace gpuowl
