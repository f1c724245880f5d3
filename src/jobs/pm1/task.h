// A P-1 job in a worker's hands: its bounds, its stages, its GCDs and its result.
#pragma once

#include "jobs/pm1/checkpoint.h"
#include "work/work_kind.h"

namespace gpuowl::pm1 {

// What decides the bounds that a request leaves open.
struct Prospect {
  u32 factoredBits = 0;
  double testsSaved = 1;
};

std::unique_ptr<Task> openTask(const Request& request, Prospect prospect, const TaskSite& site);

}  // namespace gpuowl::pm1
