#include "work/pause.h"

#include <fmt/core.h>

#include "base/system.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr std::chrono::milliseconds pauseLookInterval{250};

}  // namespace

fs::path Pause::findFile() const {
  // Windows adds the extension to a new file, and hides it.
  for (const char* const name : {"pause", "pause.txt"}) {
    std::error_code ignored;
    if (!folder_.empty() && fs::exists(folder_ / name, ignored)) return folder_ / name;
  }
  return {};
}

bool Pause::requested() {
  const auto now = std::chrono::steady_clock::now();
  if (!interrupted() && now >= nextLook_) {
    nextLook_ = now + pauseLookInterval;
    seen_ = findFile();
  }
  return interrupted();
}

bool Pause::sitOut(std::string_view jobName, const Log& log, const std::function<bool()>& stopRequested) {
  if (!requested()) return true;
  log.write(fmt::format("{} is paused until '{}' is removed", jobName, seen_.lexically_normal().string()));
  for (; !stopRequested(); sleepFor(pauseLookInterval)) {
    seen_ = findFile();
    if (seen_.empty()) {
      log.write(fmt::format("{} goes on after the pause", jobName));
      return true;
    }
  }
  return false;
}

}  // namespace gpuowl
