// The definitions that the host puts before the kernels' files. cl/README.md explains their names.
#pragma once

#include <fmt/core.h>

#include <string>

namespace gpuowl {

class Preamble {
 public:
  explicit Preamble(std::string& text) : text_(text) {}

  template <typename Value>
  Preamble& define(std::string_view name, const Value& value) {
    text_ += fmt::format("#define {} {}\n", name, value);
    return *this;
  }

 private:
  std::string& text_;
};

}  // namespace gpuowl
