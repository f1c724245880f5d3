// The engine on an OpenCL device, for one exponent and one plan of any number type.
#pragma once

#include <functional>

#include "engine/engine.h"
#include "engine/kernel_source.h"
#include "opencl/device.h"

namespace gpuowl {

struct EngineDiagnostics {
  struct KernelShare {
    std::string name;
    u64 launches;
    double seconds;
    double longest;  // of one launch
  };
  // If set, every launch is timed, and this gets the totals every few seconds and at the end.
  std::function<void(const std::vector<KernelShare>&)> onKernelTimes;
  // Gets each program, by its first kernel's name, with the compiler's log.
  std::function<void(const std::string& name, const ProgramSource& source, const std::string& log)> onProgram;
  // Called by the thread that fetches a reading in which a wait ran out, unless that was injected or is the
  // first.
  std::function<void()> onStall;
};

// Throws RunError if the device cannot compile the plan.
std::unique_ptr<Engine> makeDeviceEngine(const Device& device, const Plan& plan, u32 exponent,
                                         const KernelTarget& target, EngineDiagnostics diagnostics = {});

}  // namespace gpuowl
