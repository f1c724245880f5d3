// The most that a device can do, measured.
#pragma once

#include "opencl/device.h"

namespace gpuowl {

// Double-precision multiply-adds a second.
double measureOperationRate(const Device& device);
// Seconds to read and write a buffer of that size in place, which the caches may hold.
double measurePassTime(const Device& device, u64 bytes);

}  // namespace gpuowl
