// The most that a device can do, measured.
#pragma once

#include "opencl/device.h"

namespace gpuowl {

// Multiply-adds a second.
struct OperationRates {
  double doubles = 0;   // 0 on a device without them
  double integers = 0;  // of 32 bits, for the lower half of the product
};

OperationRates measureOperationRates(const Device& device);

// Seconds to read and write a buffer of that size in place, which the caches may hold.
double measurePassTime(const Device& device, u64 bytes);

}  // namespace gpuowl
