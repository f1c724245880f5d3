// The stored results that the self-test compares with, and the exercise that they are the results of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace gpuowl {

// Uses every operation of the engine: from a full-size number seeded by the exponent, `steps` shifted
// Lucas-Lehmer steps, a plain squaring, and a multiplication by the starting number.
Reading exercise(Engine& engine, u32 steps);

// "RES64,CRC32": the low 64 bits and a checksum of all the bytes.
std::string fingerprint(const Residue& value);

// One row of selftest-data/references.csv.
struct Reference {
  u32 length = 0;
  u32 exponent = 0;
  u32 steps = 0;
  std::string fingerprint;
  std::string method;  // "GMP", or the two lengths that agreed
};

constexpr std::string_view referencesHeading = "length,exponent,steps,res64,crc32,method";
std::string formatReference(const Reference& reference);

// In ascending order of exponent.
std::vector<Reference> referencesOf(u32 length);

struct ExponentRange {
  u32 first = 0;
  u32 last = 0;

  bool contains(u32 exponent) const { return first <= exponent && exponent <= last; }
};

// The low and the high end of the exponents that `length` serves by default. Each needs one reference.
std::vector<ExponentRange> endsOf(u32 length);

}  // namespace gpuowl
