#include "opencl/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "opencl/api.h"

namespace gpuowl {
namespace {

constexpr u32 nvidiaVendorId = 0x10de;
constexpr const char* driverHint =
    "install the card's OpenCL driver (NVIDIA's own, AMD's ROCm or Intel's compute runtime), check that "
    "'clinfo -l' lists the card, and that you may open its files in /dev";

Device describeDevice(const cl::Device& handle, u32 index) {
  const std::string extensions = handle.getInfo<CL_DEVICE_EXTENSIONS>();
  const auto offers = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };

  Device device;
  device.index = index;
  device.id = handle();
  device.name = handle.getInfo<CL_DEVICE_NAME>();
  device.vendor = handle.getInfo<CL_DEVICE_VENDOR>();
  device.driver = handle.getInfo<CL_DRIVER_VERSION>();
  device.isGpu = (handle.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
  device.isIntegrated = handle.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_TRUE;
  // PoCL also drives NVIDIA cards, under their vendor number, but without the driver's extensions.
  device.isNvidia =
      handle.getInfo<CL_DEVICE_VENDOR_ID>() == nvidiaVendorId && offers("cl_nv_compiler_options");
  device.hasDouble = offers("cl_khr_fp64");
  device.computeUnits = handle.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
  device.megahertz = handle.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>();
  device.largestGroup = static_cast<u32>(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>());
  device.localMemory = handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  device.globalMemory = handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  device.largestAllocation = handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  if (device.isNvidia) {
    device.computeCapability = 10 * handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() +
                               handle.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
  }
  if (offers("cl_khr_device_uuid")) {
    device.uid = fmt::format("{:02x}", fmt::join(handle.getInfo<CL_DEVICE_UUID_KHR>(), ""));
  }
  if (offers("cl_khr_pci_bus_info")) {
    const auto address = handle.getInfo<CL_DEVICE_PCI_BUS_INFO_KHR>();
    device.pci = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.pci_domain, address.pci_bus,
                             address.pci_device, address.pci_function);
  } else if (offers("cl_amd_device_attribute_query") && device.isGpu) {
    cl_device_topology_amd topology{};
    handle.getInfo(CL_DEVICE_TOPOLOGY_AMD, &topology);
    // This extension does not tell the domain.
    device.pci = fmt::format("{:02x}:{:02x}.{:x}", static_cast<u8>(topology.pcie.bus),
                             static_cast<u8>(topology.pcie.device), static_cast<u8>(topology.pcie.function));
  }
  return device;
}

}  // namespace

std::string Device::description() const {
  return fmt::format("{} ({}, {} compute units, {:.1f} GiB, {}driver {}{}{})", name, isGpu ? "GPU" : "CPU",
                     computeUnits, static_cast<double>(globalMemory) / (1 << 30),
                     hasDouble ? "" : "no FP64, ", driver, pci.empty() ? "" : ", pci " + pci,
                     uid.empty() ? "" : ", uid " + uid);
}

std::vector<Device> listDevices() {
  return withOpenCl([] {
    std::vector<Device> devices;
    cl_uint platformCount = 0;
    if (clGetPlatformIDs(0, nullptr, &platformCount) == CL_PLATFORM_NOT_FOUND_KHR) return devices;
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform& platform : platforms) {
      std::vector<cl::Device> handles;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &handles);
      for (const cl::Device& handle : handles) {
        devices.push_back(describeDevice(handle, static_cast<u32>(devices.size())));
        devices.back().platform = static_cast<u32>(&platform - platforms.data());
        devices.back().isRusticl = platform.getInfo<CL_PLATFORM_NAME>() == "rusticl";
        devices.back().isPocl = platform.getInfo<CL_PLATFORM_NAME>() == "Portable Computing Language";
      }
    }
    return devices;
  });
}

Device defaultDevice(std::span<const Device> devices) {
  if (devices.empty()) throw RunError(fmt::format("no OpenCL device was found: {}", driverHint));
  // Vendors count compute units differently, so a card of its own goes before any integrated one.
  return *std::ranges::max_element(devices, {}, [](const Device& device) {
    return std::tuple(device.isGpu, !device.isIntegrated, u64{device.computeUnits} * device.megahertz);
  });
}

Device defaultDevice() { return defaultDevice(listDevices()); }

std::optional<std::string> cpuNotice(const Device& device, std::span<const Device> devices) {
  if (device.isGpu) return std::nullopt;
  const Device best = defaultDevice(devices);
  return fmt::format("Running on the CPU ({}), which is far slower than a GPU. {}.", device.name,
                     best.isGpu ? fmt::format("Use -device {} for {}", best.index, best.name)
                                : fmt::format("If this machine has one, {}", driverHint));
}

}  // namespace gpuowl
