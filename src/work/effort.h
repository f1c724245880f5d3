// How much work a job is, in units from which a measured speed gives its time.
#pragma once

#include <cmath>

#include "base/integers.h"

namespace gpuowl {

// A job has one of the two amounts, or neither if it cannot tell.
struct Effort {
  u32 exponent = 0;
  double squarings = 0;  // modulo 2^exponent-1
  double ghzDays = 0;    // of trial factoring

  // The squarings in a unit that serves all exponents.
  double transformWork() const { return squarings == 0 ? 0 : squarings * exponent * std::log2(exponent); }
  Effort times(double share) const { return {exponent, squarings * share, ghzDays * share}; }
};

}  // namespace gpuowl
