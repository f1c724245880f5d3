#include "engine/plan/reliance.h"

#include <algorithm>
#include <charconv>

namespace gpuowl {

namespace {

constexpr std::array<std::string_view, 4> relianceNames{
    "standard OpenCL", "waits between groups", "NVIDIA's assembly", "more local memory than is stated"};
constexpr u32 kibibyte = 1024;
// The first with the memory model and the independent threads that cl/device/vendor.cl relies on.
constexpr u32 voltaCapability = 70;
// Driver 470 came with CUDA 11.4, and so with PTX 7.4.
constexpr u32 firstDriverWithCacheHints = 470;

// From the table of compute capabilities in NVIDIA's CUDA programming guide. Its OpenCL states 48 KB
// for all of them, yet some drivers run a kernel whose arrays take all but 1 KB of this.
u32 nvidiaLocalPerUnit(u32 capability) {
  switch (capability) {
    case 52:
    case 61:
    case 70:
    case 72:
      return 96 * kibibyte;
    case 80:
    case 87:
      return 164 * kibibyte;
    case 90:
    case 100:
      return 228 * kibibyte;
    default:
      return (capability >= 86 ? 100 : 64) * kibibyte;
  }
}

}  // namespace

std::string_view nameOf(Reliance reliance) { return relianceNames.at(static_cast<size_t>(reliance)); }

std::optional<Reliance> relianceNamed(std::string_view name) {
  const auto* found = std::ranges::find(relianceNames, name);
  if (found == relianceNames.end()) return std::nullopt;
  return static_cast<Reliance>(found - relianceNames.begin());
}

Reliance mostReliance(const Device& device) {
  if (device.computeCapability >= voltaCapability) return Reliance::localMemory;
  return device.isGpu ? Reliance::waits : Reliance::standard;
}

Limits limitsOf(const Device& device, Reliance reliance) {
  Limits limits;
  limits.computeUnits = device.computeUnits;
  limits.largestGroup =
      std::min(device.largestGroup, device.isGpu && reliance < Reliance::assembly ? 256U : 1024U);
  limits.localPerGroup = static_cast<u32>(std::min<u64>(device.localMemory, u64{256} * kibibyte));
  limits.localPerUnit = device.isNvidia ? nvidiaLocalPerUnit(device.computeCapability) : limits.localPerGroup;
  if (device.isNvidia) limits.reservedPerGroup = device.computeCapability >= 80 ? kibibyte : 0;
  if (reliance == Reliance::localMemory) limits.localPerGroup = limits.localPerUnit - limits.reservedPerGroup;
  // Only with a limit on the registers is it known how many groups run at once.
  limits.launches = reliance >= Reliance::assembly ? Launches::resident
                    : reliance == Reliance::waits  ? Launches::fused
                                                   : Launches::separate;
  return limits;
}

KernelTarget targetOf(const Device& device, Reliance reliance) {
  if (reliance < Reliance::assembly) return {device.computeUnits};
  u32 driver = 0;
  std::from_chars(device.driver.data(), device.driver.data() + device.driver.size(), driver);
  return {device.computeUnits, device.computeCapability, driver >= firstDriverWithCacheHints ? 74U : 60U};
}

}  // namespace gpuowl
