// The live line on a terminal, which all workers of the process share.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/log.h"
#include "work/work_kind.h"

namespace gpuowl {

// "12.34%" and, once it is known, " ETA 0d 01:17".
std::string progressText(const TaskProgress& progress);

class ProgressBar {
 public:
  explicit ProgressBar(Log log) : log_(std::move(log)) {}

  // From any thread. Nothing for `progress` takes the work off the line.
  void update(const Job& job, std::optional<TaskProgress> progress);

 private:
  Log log_;
  std::mutex mutex_;
  std::map<std::string, TaskProgress> shown_;
};

}  // namespace gpuowl
