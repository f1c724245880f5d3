// While one exists, a chosen file operation fails as on a full disk.
#pragma once

#include <atomic>

#include "base/system.h"

namespace gpuowl {

class FileFault {
 public:
  // Operations count from 0. `repeats` is how many fail in a row.
  explicit FileFault(u64 index, u64 repeats = 1) {
    setFileHook([this, index, repeats](std::string_view, const std::filesystem::path&) {
      const u64 current = count_++;
      if (current < index || current - index >= repeats) return std::error_code();
      struck_ = true;
      return make_error_code(std::errc::no_space_on_device);
    });
  }
  FileFault(const FileFault&) = delete;
  FileFault& operator=(const FileFault&) = delete;
  ~FileFault() { setFileHook({}); }

  // False once `index` lies past the last operation, which ends a sweep over all of them.
  bool struck() const { return struck_; }

 private:
  u64 count_ = 0;
  std::atomic<bool> struck_ = false;
};

}  // namespace gpuowl
