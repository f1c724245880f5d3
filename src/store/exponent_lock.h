// The folder that holds an exponent's checkpoints, and the lock that gives it to one worker at a time.
#pragma once

#include <filesystem>

#include "base/system.h"

namespace gpuowl {

std::filesystem::path exponentFolder(const std::filesystem::path& workFolder, u32 exponent);

class ExponentLock {
 public:
  // Creates the exponent's folder if need be. Throws ExponentBusy.
  explicit ExponentLock(std::filesystem::path folder);
  ExponentLock(const ExponentLock&) = delete;
  ExponentLock& operator=(const ExponentLock&) = delete;
  // Removes the folder if it is empty.
  ~ExponentLock();

  static bool isHeld(const std::filesystem::path& folder);

 private:
  std::filesystem::path folder_;
  File lock_;
};

}  // namespace gpuowl
