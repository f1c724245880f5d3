// The text of a plan's kernels: a generated preamble of numbers and lists, then the files in cl/.
#pragma once

#include <string>
#include <vector>

#include "engine/plan.h"
#include "engine/tables.h"

namespace gpuowl {

struct KernelTarget {
  u32 computeUnits = 1;
  u32 ptx = 0;  // NVIDIA's compute capability if its assembly and compiler options may be used, else 0
  std::string compilerOptions;
};

// A kernel is compiled only if a further line defines WITH_ and its name.
std::string kernelPreamble(const Plan& plan, const Tables& tables, u32 exponent, const KernelTarget& target);
std::vector<std::string> kernelFiles();

}  // namespace gpuowl
