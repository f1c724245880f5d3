// The settings of AutoPrimeNet, mfaktc, mfakto or CUDALucas: KEY=VALUE lines, which may stand in [sections].
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuowl {

// Like those programs, it passes over lines of any other form, and takes the first of two values. A
// comment may follow a value after a blank.
class IniFile {
 public:
  // Empty if there is no such file. Throws InputError or FileError.
  explicit IniFile(const std::filesystem::path& path, std::string_view section = "");

  // In any letter case. Nothing for a key that is missing or empty.
  std::optional<std::string> take(std::string_view key);
  std::vector<std::string> keysLeft() const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

}  // namespace gpuowl
