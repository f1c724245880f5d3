// -status: the unfinished work in a folder, as of its checkpoints, its queue, and other programs' saves.
#pragma once

#include <string>

#include "work/work_queue.h"

namespace gpuowl {

// A line for each, and one with their total time.
std::string statusText(const std::vector<QueueSettings>& queues, Kinds kinds);
// One array, on one line (docs/usage.md).
std::string statusJson(const std::vector<QueueSettings>& queues, Kinds kinds);

}  // namespace gpuowl
