// What the two stages have in common, as the run sees them.
#pragma once

#include <memory>

#include "run/health.h"

namespace gpuowl::pm1 {

using SharedResidue = std::shared_ptr<const Residue>;

// Below this exponent the bounds can take in every factor, and then a right result is 1 or 0. From it on
// those values are taken for faults.
constexpr u32 leastOrdinaryExponent = 600;

inline bool isFalseZero(const Residue& residue) {
  return residue.value() == 0 && residue.exponent() >= leastOrdinaryExponent;
}

// All that is needed to go on, on any device and with any amount of memory.
struct State {
  // 3 to the power of the first `verifiedBits` bits of stage 1's exponent.
  u32 verifiedBits = 0;
  SharedResidue verified{};
  // If `bits` is more, the same for those, and the product for the check that is still to come.
  u32 bits = 0;
  SharedResidue unverified{};
  SharedResidue checkProduct{};
  // Stage 2: x-1 times terms for all primes above B1 and up to `covered`. Null while that is B1.
  u32 covered = 0;
  SharedResidue termProduct{};

  // After stage 1: what shares with 2^p-1 all the factors found so far.
  Residue gathered() const {
    return termProduct ? *termProduct : *verified - Residue(verified->exponent(), 1);
  }

  void dropUnverified() {
    bits = verifiedBits;
    unverified = checkProduct = nullptr;
  }
};

// A stage under way on an engine, whose register 0 holds the value that it works on.
class Stage {
 public:
  virtual ~Stage() = default;

  // In iterations, from the start of stage 1.
  virtual u64 position() const = 0;
  // Gives the device about `budget` squarings' worth of work, and stops once the position reaches `horizon`.
  // Returns whether the budget was used up.
  virtual bool advance(u32 budget, u64 horizon) = 0;
  // If so, capture() must come next. That is always the case at the stage's end.
  virtual bool checkDue() const = 0;
  // Waits for the device. The state is good only if `health` stays without a symptom.
  virtual State capture(Health& health) = 0;
};

}  // namespace gpuowl::pm1
