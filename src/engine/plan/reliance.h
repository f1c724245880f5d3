// How much the kernels assume of a device beyond what OpenCL promises, and the limits that follow from it.
#pragma once

#include <optional>
#include <string>

#include "engine/plan/plan.h"
#include "opencl/device.h"

namespace gpuowl {

// Each includes those before it, and all but the first are probed.
enum class Reliance {
  standard,
  waits,        // a group may wait for another
  assembly,     // NVIDIA's, with its limit on registers
  localMemory,  // more of it than NVIDIA's driver states
};

std::string_view nameOf(Reliance reliance);
std::optional<Reliance> relianceNamed(std::string_view name);

// The most that is worth trying.
Reliance mostReliance(const Device& device);

Limits limitsOf(const Device& device, Reliance reliance);

struct KernelTarget {
  u32 computeUnits = 1;
  u32 ptx = 0;         // NVIDIA's compute capability if its assembly and compiler options may be used, else 0
  u32 ptxVersion = 0;  // of the assembly language that the driver knows, as 10 * major + minor
  std::string compilerOptions{};
};

KernelTarget targetOf(const Device& device, Reliance reliance);

}  // namespace gpuowl
