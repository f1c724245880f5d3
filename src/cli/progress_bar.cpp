#include "cli/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.h"

namespace gpuowl {

std::string progressText(const TaskProgress& progress) {
  const std::string percent = fmt::format("{:.2f}%", 100 * progress.fraction);
  return progress.secondsLeft > 0 ? percent + " ETA " + formatDuration(progress.secondsLeft) : percent;
}

void ProgressBar::update(const Job& job, std::optional<TaskProgress> progress) {
  const std::scoped_lock lock(mutex_);
  if (progress) {
    shown_[job.name()] = *progress;
  } else {
    shown_.erase(job.name());
  }
  // Several tests leave room only for short bars.
  const size_t width = shown_.size() == 1 ? 30 : 5;
  std::string line;
  for (const auto& [name, each] : shown_) {
    const std::string filled(static_cast<size_t>(std::clamp(each.fraction, 0.0, 1.0) * width), '#');
    line +=
        fmt::format("{}{} [{:.<{}}] {}", line.empty() ? "" : " | ", name, filled, width, progressText(each));
  }
  log_.status(line);
}

}  // namespace gpuowl
