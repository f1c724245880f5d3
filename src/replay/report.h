// What the results of a replay say of each stretch, and of the test.
#pragma once

#include "replay/stretch_kind.h"
#include "work/work_queue.h"

namespace gpuowl {

struct ReplayReport {
  // From the results as they are now. Throws FileError.
  ReplayReport(const KeptTest& test, const std::filesystem::path& resultsFile);

  std::vector<std::string> lines;  // the last is the verdict
  std::vector<StretchJob> wanted;  // the runs that are to come next
  Ending ending = Ending::clean;
};

}  // namespace gpuowl
