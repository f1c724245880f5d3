// Remembers, in the user's cache folder, that a device and driver passed the self-test of this version and
// these kernels.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace gpuowl {

class PassMark {
 public:
  // `deviceAndDriver` is any text that differs between cards, and changes with the driver.
  explicit PassMark(std::string_view deviceAndDriver);

  bool isSet() const;
  // False takes an earlier pass back. A mark that cannot be stored only costs another self-test.
  void record(bool passed) const;

 private:
  std::optional<std::filesystem::path> file_;
};

}  // namespace gpuowl
