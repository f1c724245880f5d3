// The file named "pause", with which a user takes the device back for a while.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "base/log.h"

namespace gpuowl {

// For the thread of one task. A pause is a stop, after which the task runs again under the same claim.
class Pause {
 public:
  // An empty `folder` has no pauses.
  explicit Pause(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Cheap enough to ask all the time. Once true, it stays so until sitOut(), even if the file goes.
  bool requested();
  // Whether it has been true.
  bool interrupted() const { return !seen_.empty(); }
  // Returns at once if there is no pause, and false if a stop ends it.
  bool sitOut(std::string_view jobName, const Log& log, const std::function<bool()>& stopRequested);

 private:
  // Empty if there is none.
  std::filesystem::path findFile() const;

  std::filesystem::path folder_;
  std::filesystem::path seen_;
  std::chrono::steady_clock::time_point nextLook_{};
};

}  // namespace gpuowl
