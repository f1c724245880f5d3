// A plan's compiled kernels. Those that a squaring needs are compiled at once, and the others when first
// used.
#pragma once

#include <functional>
#include <map>

#include "engine/kernel_source.h"
#include "opencl/program.h"

namespace gpuowl {

class KernelSet {
 public:
  // Is shown each program with its compiler's log.
  using Observer =
      std::function<void(const std::string& name, const ProgramSource& source, const std::string& log)>;

  // The recipe's tables are not needed. Throws BuildError, as get() does.
  KernelSet(Device device, Plan plan, Recipe recipe, KernelTarget target, Observer observer);

  // `groups` are those of the kernel's pass.
  cl::Kernel& get(const std::string& name, const Groups& groups, bool mayTriple = false);

 private:
  void compile(const std::vector<KernelGroup>& programs);

  Device device_;
  Plan plan_;
  Recipe recipe_;
  KernelTarget target_;
  Observer observer_;
  std::map<std::pair<std::string, bool>, cl::Kernel> kernels_;
};

}  // namespace gpuowl
