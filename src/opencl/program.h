// Kernel programs: compiled, and cached on disk.
#pragma once

#include <string>
#include <vector>

#include "opencl/api.h"
#include "opencl/device.h"
#include "opencl/program_cache.h"
#include "opencl/program_source.h"

namespace gpuowl {

// what() includes the log.
struct BuildError : RunError {
  BuildError(const Device& device, std::string compilerLog);
  std::string log;
};

struct Program {
  cl::Program handle;
  std::string log;  // the compiler's, from loading the binary if that was cached
  bool cached = false;
};

// The process has one context for each device, since making one takes NVIDIA's driver a good 0.1 s.
cl::Context contextFor(const Device& device);

// Built in contextFor(device). Throws BuildError if the compiler refuses it. Any thread may call it.
Program buildProgram(const Device& device, const ProgramSource& source, const ProgramCache& cache);
// With the user's cache, except on PoCL, which keeps its own, and would compile every kernel a second time
// to hand over a binary.
Program buildProgram(const Device& device, const ProgramSource& source);

}  // namespace gpuowl
