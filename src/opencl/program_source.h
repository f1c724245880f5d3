// The text of a kernel program, put together from embedded files.
#pragma once

#include <string>
#include <vector>

namespace gpuowl {

struct ProgramSource {
  std::string preamble;            // generated definitions
  std::vector<std::string> files;  // embedded paths such as "cl/device/vendor.cl", in order
  std::string options;             // for the compiler

  // Joined with #line, so that the compiler's messages name the files.
  std::string text() const;
};

}  // namespace gpuowl
