// A test's steps on the device, and what its readings must show.
#pragma once

#include <future>

#include "run/health.h"
#include "store/checkpoint.h"

namespace gpuowl {

// What the host makes of the readings taken at one iteration.
struct Finding : Health {
  TestState state{};
  bool verified = false;  // every iteration up to this one has passed a check that misses no fault
};

// One run of the test on one engine, which holds the residue multiplied by 2^shiftAfter(...).
struct Lane {
  Engine* engine;
  u32 startShift;
};

// The inverse of shiftAfter().
u32 startShiftFor(u32 exponent, u32 shift, u32 iteration);
// From 1 to exponent - 1.
u32 randomShift(u32 exponent);

// A test under way on its lanes, from a given state on. Nothing here waits for a device.
class Method {
 public:
  virtual ~Method() = default;

  // How many iterations advance() may do next, at most `budget`. It is 0 when the budget went into squarings
  // for a check. `horizon` is the next iteration at which the caller would like a verified state.
  virtual u32 prepare(u32 budget, u32 horizon) = 0;
  // The first squaring that the first lane does from now on is the next iteration.
  virtual void advance(u32 count) = 0;
  // If so, a thorough capture() must come next.
  virtual bool checkDue() const = 0;
  // Only a thorough capture gives a state to save or return to: a fault in fetching a value is seen by
  // no later check, so it is fetched twice. Any other is good for a progress line and a sign of health.
  virtual std::future<Finding> capture(bool thorough) = 0;
};

}  // namespace gpuowl
