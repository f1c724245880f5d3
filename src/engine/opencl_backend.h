// Engines on an OpenCL device: picks the number type and the plan, and probes whatever OpenCL does not
// promise.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>

#include "base/log.h"
#include "engine/device_engine.h"
#include "engine/plan/tuning.h"

namespace gpuowl {

struct BackendOptions {
  std::string compilerOptions;
  bool timeKernels = false;
  std::filesystem::path sourceFolder{};  // unless empty, gets each program's text as it is compiled
};

// It must outlive its engines.
class OpenClBackend : public Backend {
 public:
  OpenClBackend(Device device, BackendOptions options, Log log);

  std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) override;
  std::optional<u32> longerLength(u32 exponent, Transform transform) const override;
  u64 memoryBytes() const override { return device_.globalMemory; }

  const Device& device() const { return device_; }
  // Both as far as the device has not been seen to fail.
  Limits limits(bool legacy) const { return limitsAt(relianceFor(legacy)); }
  KernelTarget target(bool legacy) const { return targetAt(relianceFor(legacy)); }
  // For each number type that create() would choose from, the plan that it would try first. Takes no time,
  // and throws InputError as create() does.
  std::vector<Plan> plans(u32 exponent, EngineChoice choice) const;

  // Times the plans, several of which compile at once, and gives those that are right, the fastest first.
  std::vector<TimedPlan> race(const std::vector<Plan>& plans, u32 exponent, bool legacy, double secondsEach,
                              const Log& log) const;
  // The same for plans(), relying on less if the device asks for that.
  std::vector<TimedPlan> raceTypes(u32 exponent, EngineChoice choice, double secondsEach, const Log& log);
  // For this run and the later ones. Throws RunError if it cannot be stored.
  void remember(const TimedPlan& winner);
  // Tries again whatever the device was seen to fail at.
  void forgetFailures();

 private:
  Reliance relianceFor(bool legacy) const { return legacy ? Reliance::standard : reliance_.load(); }
  Limits limitsAt(Reliance reliance) const;
  KernelTarget targetAt(Reliance reliance) const;
  std::vector<Plan> plansAt(Reliance reliance, u32 exponent, EngineChoice choice) const;
  void lowerReliance(Reliance reliance, std::string_view cause);

  NumberType fastestType(u32 exponent, EngineChoice choice);
  std::unique_ptr<Engine> createAt(Reliance reliance, u32 exponent, EngineChoice choice);
  std::unique_ptr<Engine> createProbed(u32 exponent, EngineChoice choice);
  EngineDiagnostics diagnostics(const Plan& plan);

  Device device_;
  BackendOptions options_;
  Log log_;
  std::atomic<Reliance> reliance_;
  mutable std::mutex tuningMutex_;
  Tuning tuning_;
  std::mutex raceMutex_;  // workers that start together need only one timing
};

}  // namespace gpuowl
