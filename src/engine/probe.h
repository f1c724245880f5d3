// An exact check of an engine on a full-size random number, in time linear in the exponent.
//
// The number is 1/d modulo 2^p-1 for a random d of two words. Its digits are those of a multiply-with-carry
// generator, as good as random to an FFT, yet all its powers are fractions with short terms. So GMP checks
// the result with one short multiplication, where squaring 149 million bits would take it seconds.
#pragma once

#include "engine/engine.h"

namespace gpuowl {

struct Probe {
  Reading reading;
  bool exact = false;  // the round-off is left for the caller to judge
};

// Three Lucas-Lehmer steps at a random shift, or if `multiplying` three squarings and a multiplication.
// Overwrites register 0, and if multiplying register 1.
std::future<Probe> startProbe(Engine& engine, bool multiplying);

// Throws RunError, unless the result of the first kind is exact and no wait runs out.
void requirePassedProbe(Engine& engine);

}  // namespace gpuowl
