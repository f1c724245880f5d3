// The device that the tests run on: the program's own default, so a GPU wherever there is one.
#pragma once

#include "opencl/device.h"

namespace gpuowl {

inline const Device& testDevice() {
  static const Device device = defaultDevice();
  return device;
}

}  // namespace gpuowl
