// Which devices -device, -uid and -pci mean.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "opencl/device.h"

namespace gpuowl {

struct DeviceChoice {
  enum class By { best, all, number, uid, pci };
  By by = By::best;
  std::vector<std::string> names{};

  bool mayBeSeveral() const { return by == By::all || names.size() > 1; }
};

// `text` is a list with commas or, by number, "all". Throws InputError.
DeviceChoice parseDeviceChoice(DeviceChoice::By by, std::string_view text);

// At least one. "All" is every GPU, or without one the best device. Throws InputError for a device that is
// missing or named twice, and RunError if there is none to choose from.
std::vector<Device> chooseDevices(const DeviceChoice& choice, std::span<const Device> devices);

// The end of -h.
std::string deviceHelp(std::span<const Device> devices);

}  // namespace gpuowl
