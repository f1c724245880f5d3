// Trial factoring's part of -selftest and -bench. Neither touches a work file.
#pragma once

#include <string>

#include "base/log.h"
#include "opencl/device.h"

namespace gpuowl {

// Finds known factors with each arithmetic that the device uses, logging a line for each.
// Returns whether all were found.
bool selfTestFactoring(const Device& device, const std::string& compilerOptions, bool quick, const Log& log);

// GHz-days a day on the level 2^(bits-1) to 2^bits, measured over about `seconds`.
double benchFactoring(const Device& device, const std::string& compilerOptions, u32 exponent, u32 bits,
                      double seconds);

}  // namespace gpuowl
