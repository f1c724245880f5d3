// Engines on an OpenCL device: picks the plan, and probes whatever goes past the device's stated limits.
#pragma once

#include <atomic>

#include "base/log.h"
#include "engine/engine.h"
#include "engine/fft_engine.h"
#include "engine/planner.h"
#include "engine/tuning.h"

namespace gpuowl {

struct BackendOptions {
  std::string compilerOptions;
  bool timeKernels = false;
};

class OpenClBackend : public Backend {
 public:
  OpenClBackend(Device device, BackendOptions options, Log log);

  std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) override;
  std::optional<u32> longerLength(u32 exponent, Transform transform) const override;
  u64 memoryBytes() const override { return device_.globalMemory; }

  const Device& device() const { return device_; }
  // With NVIDIA's assembly come limits past the stated ones, so create() probes every such engine.
  Limits limits(bool legacy) const;
  KernelTarget target(bool legacy) const;
  // The plan that create() tries first.
  Plan plan(u32 exponent, EngineChoice choice) const;

 private:
  std::unique_ptr<Engine> createFor(const Plan& plan, u32 exponent, bool legacy) const;

  Device device_;
  BackendOptions options_;
  Log log_;
  Tuning tuning_;
  std::atomic<bool> probeFailed_ = false;
};

}  // namespace gpuowl
