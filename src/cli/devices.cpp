#include "cli/devices.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.h"
#include "work/text.h"

namespace gpuowl {

namespace {

using By = DeviceChoice::By;

// Other tools write a UID with dashes and after "GPU-", and a PCI address with a longer domain or none.
std::string canonicalName(By by, std::string_view text) {
  std::string name = upperCase(text);
  if (by == By::uid) {
    if (name.starts_with("GPU-")) name.erase(0, 4);
    std::erase(name, '-');
  }
  if (by == By::pci && std::ranges::count(name, ':') == 2) {
    name.erase(0, name.find_first_not_of('0'));
    if (name.starts_with(':')) name.erase(0, 1);
  }
  return name;
}

// "PLATFORM:GPU", as PRPLL counts them; empty for a device that is no GPU.
std::string platformName(const Device& device, std::span<const Device> devices) {
  const auto before = std::ranges::count_if(devices, [&](const Device& each) {
    return each.isGpu && each.platform == device.platform && each.index < device.index;
  });
  return device.isGpu ? fmt::format("{}:{}", device.platform, before) : "";
}

std::string parseNumberedName(std::string_view name) {
  const size_t colon = name.find(':');
  std::string first = std::to_string(parseWholeNumber(name.substr(0, colon), "a device's number"));
  if (colon == std::string_view::npos) return first;
  return fmt::format("{}:{}", first, parseWholeNumber(name.substr(colon + 1), "a device's number"));
}

const Device& findDevice(By by, const std::string& name, std::span<const Device> devices) {
  for (const Device& device : devices) {
    const std::string own = by == By::uid   ? device.uid
                            : by == By::pci ? device.pci
                                            : std::to_string(device.index);
    if (!own.empty() && canonicalName(by, own) == canonicalName(by, name)) return device;
    if (by == By::number && name == platformName(device, devices)) return device;
    // Its driver does not tell the domain.
    if (by == By::pci && std::ranges::count(own, ':') == 1 && upperCase(name).ends_with(upperCase(":" + own)))
      return device;
  }
  throw InputError(fmt::format("there is no device {}{}: gpuowl -h lists the {} found",
                               by == By::uid   ? "with the UID "
                               : by == By::pci ? "at the PCI address "
                                               : "",
                               name, devices.size()));
}

}  // namespace

DeviceChoice parseDeviceChoice(By by, std::string_view text) {
  if (by == By::number && upperCase(text) == "ALL") return {By::all};
  DeviceChoice choice{by};
  for (const std::string_view name : splitAtCommas(text)) {
    choice.names.push_back(by == By::number ? parseNumberedName(name) : std::string(name));
  }
  return choice;
}

std::vector<Device> chooseDevices(const DeviceChoice& choice, std::span<const Device> devices) {
  std::vector<Device> chosen;
  if (choice.by == By::all) std::ranges::copy_if(devices, std::back_inserter(chosen), &Device::isGpu);
  for (const std::string& name : choice.names) {
    const Device& device = findDevice(choice.by, name, devices);
    if (std::ranges::count(chosen, device.index, &Device::index) != 0) {
      throw InputError(fmt::format("device {} is named twice: -workers runs several tests on one", name));
    }
    chosen.push_back(device);
  }
  if (chosen.empty()) chosen.push_back(defaultDevice(devices));
  return chosen;
}

std::string deviceHelp(std::span<const Device> devices) {
  if (devices.empty()) return "\nNo OpenCL device was found.\n";
  const u32 best = defaultDevice(devices).index;
  std::string help = "\nOpenCL devices:\n";
  for (const Device& device : devices) {
    help += fmt::format("  {}  {}{}\n", device.index, device.description(),
                        device.index == best ? ", the default" : "");
  }
  return help;
}

}  // namespace gpuowl
