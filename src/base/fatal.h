// Failures that no caller can catch.
#pragma once

namespace gpuowl {

// From now on an allocation that fails inside GMP, which cannot recover, and an exception that leaves a
// thread are logged and end the process with exit code 1. To the files that is like a kill. Call before GMP
// allocates.
void reportFatalErrors();

}  // namespace gpuowl
