// -status: the unfinished work in a folder, as of its checkpoints, and the work that was left undone.
#pragma once

#include <string>

#include "work/work_queue.h"

namespace gpuowl {

// A line for each.
std::string statusText(const QueueSettings& queue, Kinds kinds);
// One array, on one line (docs/usage.md).
std::string statusJson(const QueueSettings& queue, Kinds kinds);

}  // namespace gpuowl
