// Repeated squaring under the Gerbicz check: the PRP test, and Cert work.
#pragma once

#include <memory>

#include "run/loop.h"

namespace gpuowl {

// The iterations from one check to the next, for a test that has met `errors` by `iteration`.
u32 gerbiczInterval(const ErrorCounts& errors, u32 iteration);

class GerbiczLoop : public Loop {
 public:
  using Loop::Loop;

 private:
  std::unique_ptr<Method> start() override;
};

}  // namespace gpuowl
