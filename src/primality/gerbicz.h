// Repeated squaring under the Gerbicz check: the PRP test, and Cert work.
#pragma once

#include <memory>

#include "primality/method.h"

namespace gpuowl {

// The iterations from one check to the next, for a test that has met `errors` by `iteration`.
u32 gerbiczInterval(const ErrorCounts& errors, u32 iteration);

std::unique_ptr<Method> startGerbicz(Lane lane, const Checkpoint& checkpoint);

}  // namespace gpuowl
