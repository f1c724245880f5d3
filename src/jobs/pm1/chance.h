// How likely P-1 is to find a factor.
#pragma once

#include "jobs/pm1/bounds.h"

namespace gpuowl::pm1 {

// Dickman's function: the share of the numbers near n that have no prime factor above n^(1/u).
double dickmanRho(double u);

// From 0 to 1, for a Mersenne number that has no factor below 2^factoredBits.
double chanceOfFactor(u32 exponent, double factoredBits, Bounds bounds);

}  // namespace gpuowl::pm1
