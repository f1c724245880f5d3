// Runs work from a queue to its results: one piece on the calling thread, or all on a thread for each worker.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "work/work_queue.h"

namespace gpuowl {

class Station;

// Runs `action`, and turns what it throws into a message and an ending.
Ending guarded(const Log& log, const std::function<Ending()>& action);

struct Worker {
  Station& station;
  Station* twinStation = nullptr;  // for the second run of a twin; `station` if null
  // Called from any thread, and with nothing when the task ends.
  std::function<void(const Job&, std::optional<TaskProgress>)> progress = [](const Job&, auto) {};
  // Throws InputError for more work than the device should be given.
  std::function<void(const Effort&)> admit = [](const Effort&) {};
  std::filesystem::path pauseFolder{};  // where the file "pause" is looked for; empty for nowhere
};

Ending runOne(const JobPointer& job, WorkQueue& queue, const Worker& worker, const std::stop_token& stop);

// Until no work is left for any of them, or a stop. A job that fails is reported and left to the other
// devices.
// With `keepWaiting`, idle workers stay for as long as that says true.
Ending runQueues(std::span<WorkQueue* const> queues, const std::vector<Worker>& workers, const Log& log,
                 const std::stop_token& stop, const std::function<bool()>& keepWaiting = {});
inline Ending runQueue(WorkQueue& queue, const std::vector<Worker>& workers, const Log& log,
                       const std::stop_token& stop) {
  return runQueues(std::vector{&queue}, workers, log, stop);
}

}  // namespace gpuowl
