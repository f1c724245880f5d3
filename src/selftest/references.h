// The stored results that the self-test compares with, and the exercise that they are the results of.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"

namespace gpuowl {

struct Exercise {
  u32 steps = 0;
  bool multiplies = false;
};

// From 1/d modulo 2^p-1: shifted Lucas-Lehmer steps, a plain squaring, and perhaps a multiplication by 1/d.
// As in engine/probe.h, that number is as good as random to an FFT, yet the result is a short fraction.
Reading perform(Engine& engine, Exercise exercise);
// The same value by way of that fraction, in time linear in the exponent and exponential in the steps.
Residue resultAsFraction(u32 exponent, Exercise exercise);

// "RES64,CRC32": the low 64 bits and a checksum of all the bytes.
std::string fingerprint(const Residue& value);

// One row of selftest-data/references.csv.
struct Reference {
  Transform transform;
  u32 exponent = 0;
  Exercise exercise;
  std::string fingerprint;
  std::string method;  // how it was computed
};

constexpr std::string_view referencesHeading =
    "transform,length,exponent,steps,multiplies,res64,crc32,method";
std::string formatReference(const Reference& reference);

// In ascending order of exponent.
std::vector<Reference> referencesOf(Transform transform);

struct ExponentRange {
  u32 first = 0;
  u32 last = 0;

  bool contains(u32 exponent) const { return first <= exponent && exponent <= last; }
};

// The low and the high end of the exponents that the transform serves by default. Each needs one reference.
std::vector<ExponentRange> endsOf(Transform transform);

}  // namespace gpuowl
