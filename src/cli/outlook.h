// For -status: how long work will take that has not begun, and what other programs have begun.
#pragma once

#include <span>

#include "work/work_kind.h"

namespace gpuowl {

// Scales the speeds of the newest saves in the folder to other jobs.
class TimeEstimates {
 public:
  explicit TimeEstimates(std::span<const SavedJob> saved);

  // 0 if no save tells the speed of such work.
  double secondsFor(const Effort& effort) const;

 private:
  double secondsPerTransformWork_ = 0;
  double secondsPerGhzDay_ = 0;
};

// The newest save that another program has left of a job.
struct ImportableSave {
  JobPointer job;
  std::filesystem::path file;
  std::string detailText{};  // its program and iteration, or else
  std::string problem{};
};

// Whether or not the queue has lines for them. Changes nothing. Throws FileError.
std::vector<ImportableSave> importableSaves(const std::filesystem::path& workFolder);

}  // namespace gpuowl
