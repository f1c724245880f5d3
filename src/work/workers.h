// Runs work from a queue to its results: one piece on the calling thread, or all on a thread for each worker.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "work/work_queue.h"

namespace gpuowl {

// The values are the program's exit codes.
enum class Ending { clean = 0, failed = 1, refused = 2 };

// Runs `action`, and turns what it throws into a message and an ending.
Ending guarded(const Log& log, const std::function<Ending()>& action);

struct Worker {
  Station& station;
  Station* twinStation = nullptr;
  // Called with nothing when the task ends.
  std::function<void(const Work&, std::optional<TaskProgress>)> progress = [](const Work&, auto) {};
};

Ending runOne(const Work& work, WorkQueue& queue, const Worker& worker, const std::stop_token& stop);

// Until no work is left for any of them, or a stop. A worker that fails leaves its task to the others.
Ending runQueue(WorkQueue& queue, const std::vector<Worker>& workers, const Log& log,
                const std::stop_token& stop);

}  // namespace gpuowl
