// The engine on an OpenCL device, for one exponent and one plan.
#pragma once

#include <functional>
#include <map>

#include "engine/engine.h"
#include "engine/kernel_source.h"
#include "opencl/device.h"

namespace gpuowl {

struct FftDiagnostics {
  struct KernelShare {
    std::string name;
    u64 launches;
    double seconds;
  };
  // If set, every launch is timed, and this gets the totals every few seconds and at the end.
  std::function<void(const std::vector<KernelShare>&)> onKernelTimes;
  std::function<void(const std::string&)> onCompilerLog;
};

// Throws RunError if the device cannot compile the plan.
std::unique_ptr<Engine> makeFftEngine(const Device& device, const Plan& plan, u32 exponent,
                                      const KernelTarget& target, FftDiagnostics diagnostics = {});

}  // namespace gpuowl
