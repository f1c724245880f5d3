// Searches stretches of one level on a device: the host's side of cl/factor.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/log.h"
#include "jobs/tf/arithmetic.h"
#include "jobs/tf/sieve.h"
#include "opencl/device.h"
#include "opencl/program_source.h"

namespace gpuowl {

KernelShape defaultShape(const Device& device);

struct SearchPlan {
  Device device;
  Arithmetic arithmetic = Arithmetic::integer;
  std::string compilerOptions{};
  bool timeKernels = false;
  KernelShape shape = defaultShape(device);
};

ProgramSource searchSource(const SearchPlan& plan, u32 bits);

// Every call throws RunError if the device fails.
class Searcher {
 public:
  // Two rounds may be under way, so that the device has one while the host checks the other.
  static constexpr u32 mostRounds = 2;

  // The level must not be empty, and the arithmetic must cover it.
  Searcher(const SearchPlan& plan, const Level& level);
  ~Searcher();

  u32 longestStretch() const;
  u32 mostStretches() const;

  // Starts a round of at least one stretch.
  void start(std::vector<Stretch> stretches);
  // Waits for the oldest round, checks it (checks.h), and returns its divisors of 2^p-1.
  std::vector<mpz_class> finish();

  // Nothing without the plan's `timeKernels`.
  void logKernelTimes(const Log& log);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace gpuowl
