// The text of a plan's kernels: a generated preamble of numbers and lists, then the files in cl/.
#pragma once

#include <string>

#include "engine/number_system.h"
#include "engine/plan/reliance.h"
#include "opencl/program_source.h"

namespace gpuowl {

// Some kernels of one pass, which are compiled together.
struct KernelGroup {
  Groups groups;  // sets the limit on registers
  std::vector<std::string> names;
  bool mayTriple = false;
};

// All that a plan's squarings need.
std::vector<KernelGroup> squaringKernels(const Plan& plan, const KernelTarget& target);
// The kernel that does a column pass from words or from the data, and to words or to the data.
std::string columnKernel(const Plan& plan, const KernelTarget& target, bool fromWords, bool toWords);

ProgramSource kernelSource(const Plan& plan, const Recipe& recipe, const KernelTarget& target,
                           const KernelGroup& kernels);

}  // namespace gpuowl
