// Compiled kernels on disk. Any number of threads and processes may share the folder. Nothing here
// fails: a damaged entry or a folder that cannot be written only costs a compilation.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

struct ProgramCache {
  std::filesystem::path folder;   // empty for no cache
  u64 capacity = u64{256} << 20;  // bytes; beyond it, the entries unused for longest go

  static ProgramCache forUser();

  // The key is all that the binary depends on, at any length.
  std::optional<std::vector<u8>> load(std::string_view key) const;
  void store(std::string_view key, std::span<const u8> binary) const;
};

}  // namespace gpuowl
