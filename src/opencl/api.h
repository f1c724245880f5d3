// The Khronos C++ bindings, and their errors in words. Slow to compile: keep it out of public headers.
#pragma once

#include <CL/opencl.hpp>
#include <string>

#include "base/errors.h"

namespace gpuowl {

std::string describeError(const cl::Error& error);

// Returns action(), turning a cl::Error into a RunError.
template <typename Action>
decltype(auto) withOpenCl(Action&& action) {
  try {
    return action();
  } catch (const cl::Error& error) {
    throw RunError(describeError(error));
  }
}

// Sets the arguments from number `first` on.
template <typename... Arguments>
void setArgumentsFrom(cl::Kernel& kernel, cl_uint first, const Arguments&... arguments) {
  (kernel.setArg(first++, arguments), ...);
}

template <typename... Arguments>
void setArguments(cl::Kernel& kernel, const Arguments&... arguments) {
  setArgumentsFrom(kernel, 0, arguments...);
}

}  // namespace gpuowl
