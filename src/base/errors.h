// The two kinds of failure that reach the user. Each message names its cause.
#pragma once

#include <stdexcept>

namespace gpuowl {

// What the user asked for or supplied cannot be used: exit code 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Valid work could not be carried out: exit code 1.
struct RunError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Another process or worker has this exponent in this folder.
struct ExponentBusy : RunError {
  using RunError::RunError;
};

}  // namespace gpuowl
