// The OpenCL devices of every platform, as plain values that need no OpenCL header.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/integers.h"

struct _cl_device_id;  // NOLINT(bugprone-reserved-identifier): the name is the OpenCL headers' own

namespace gpuowl {

class Throttle;

// The limits are those that the driver reports. Lowering one in a copy makes the program keep to it.
struct Device {
  u32 index = 0;                // counted over all platforms: the N of -device N
  u32 platform = 0;             // counted from 0
  _cl_device_id* id = nullptr;  // a cl_device_id
  std::string name;
  std::string vendor;
  std::string driver;  // its version
  std::string uid;     // the UUID in lower-case hexadecimal, or empty
  std::string pci;     // such as "0000:03:00.0", or "03:00.0" if the domain is not known, or empty
  bool isGpu = false;
  bool isIntegrated = false;  // shares the host's memory
  bool isNvidia = false;
  bool isRusticl = false;  // driven by Mesa
  bool isPocl = false;
  u32 computeCapability = 0;  // NVIDIA's, as 10 * major + minor; otherwise 0
  bool hasDouble = false;
  u32 computeUnits = 0;
  u32 megahertz = 0;
  u32 largestGroup = 0;  // threads
  u64 localMemory = 0;   // bytes, as are the next two
  u64 globalMemory = 0;
  u64 largestAllocation = 0;
  std::shared_ptr<Throttle> throttle{};  // null for full speed

  // One line for the device list and the log.
  std::string description() const;
};

// Empty if no driver is installed.
std::vector<Device> listDevices();

// The best GPU, or without one the best other device. Throws RunError if there is no device at all.
Device defaultDevice(std::span<const Device> devices);
Device defaultDevice();

// What to tell the user if `device`, one of `devices`, is not a GPU.
std::optional<std::string> cpuNotice(const Device& device, std::span<const Device> devices);

}  // namespace gpuowl
