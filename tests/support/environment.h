// While one exists, a variable of this process's environment has another value.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace gpuowl {

class EnvironmentVariable {
 public:
  // Any text converts to a path.
  EnvironmentVariable(std::string name, const std::filesystem::path& value) : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) before_ = before;
    set(value);
  }
  EnvironmentVariable(const EnvironmentVariable&) = delete;
  EnvironmentVariable& operator=(const EnvironmentVariable&) = delete;
  ~EnvironmentVariable() { set(before_); }

 private:
  // In process_posix.cpp and process_windows.cpp.
  void set(const std::optional<std::filesystem::path>& value) const;

  std::string name_;
  std::optional<std::filesystem::path> before_;
};

}  // namespace gpuowl
