// -status: the unfinished work in a folder, as of its checkpoints.
#pragma once

#include <string>
#include <vector>

#include "work/task.h"

namespace gpuowl {

// A line for each.
std::string statusText(const std::vector<TaskSummary>& summaries);
// One array, on one line (docs/usage.md).
std::string statusJson(const std::vector<TaskSummary>& summaries);

}  // namespace gpuowl
