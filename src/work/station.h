// One device as its workers share it: opened when it is first needed, and self-tested at most once.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "base/log.h"
#include "engine/gmp_engine.h"
#include "engine/opencl_backend.h"
#include "opencl/device.h"
#include "selftest/self_test.h"
#include "work/assignment.h"

namespace gpuowl {

class Station {
 public:
  // `notice`, if any, is logged with the device's name when the device is first used.
  Station(Device device, std::optional<std::string> notice, BackendOptions options, bool legacy, Kinds kinds,
          Log log);

  const Log& log() const { return log_; }
  const Device& device();
  OpenClBackend& backend();
  // Leaves the device closed for the exponents that GMP serves.
  Backend& backendFor(u32 exponent, EngineChoice choice);

  // Of one number type, or of all that the device has. Covers the kinds' own kernels too, and remembers the
  // verdict for requireSelfTest().
  SelfTestVerdict selfTest(bool quick, std::optional<NumberType> type,
                           const std::function<bool()>& stopRequested);
  // Runs the quick self-test, unless this device and driver have passed one or GMP serves the exponent.
  // False after a stop; throws RunError if it fails.
  bool requireSelfTest(u32 exponent, EngineChoice choice, const std::function<bool()>& stopRequested);

 private:
  std::vector<NumberType> typesFor(u32 exponent, EngineChoice choice);
  SelfTestVerdict selfTestOf(const std::vector<NumberType>& types, bool quick,
                             const std::function<bool()>& stopRequested);
  std::string passKey(NumberType type) const;

  Device device_;
  std::optional<std::string> notice_;
  BackendOptions options_;
  bool legacy_;
  Kinds kinds_;
  Log log_;
  GmpBackend exact_;

  std::mutex openMutex_;
  bool announced_ = false;
  std::unique_ptr<OpenClBackend> backend_;

  std::mutex selfTestMutex_;
  std::optional<SelfTestVerdict> verdict_;  // the latest
  std::set<NumberType> passed_;
};

}  // namespace gpuowl
