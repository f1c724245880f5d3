// A method of stage 2: a source of terms, each of which is 0 modulo the factors that it finds.
#pragma once

#include "jobs/pm1/square_walk.h"
#include "run/health.h"

namespace gpuowl::pm1 {

// The registers of stage 2, beside the walk's.
enum : Engine::Register {
  partRegister = 0,
  totalRegister = SquareWalk::firstFreeRegister,
  totalAgainRegister,
  firstTermsRegister
};

// Costs are in squarings, and rough.
class Terms {
 public:
  virtual ~Terms() = default;

  // All primes up to this have had their terms.
  virtual u32 covered() const = 0;
  // Does a short piece of work, multiplies `partRegister` by any terms that it gives, and returns its cost.
  virtual u32 step() = 0;

  virtual u32 checkCost() const = 0;
  // Once covered() has grown: checks all that the terms were made from against powers of the walk's base,
  // which is x anew. Waits for the device.
  virtual void check(Health& health) = 0;
};

}  // namespace gpuowl::pm1
