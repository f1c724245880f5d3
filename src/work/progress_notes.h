// Shows a job's progress to AutoPrimeNet, which reads it from the first line of another program's checkpoint.
// A note is that line alone, and no program can resume from it.
#pragma once

#include <chrono>
#include <future>

#include "work/work_queue.h"

namespace gpuowl {

// For the thread that runs the task. No failure here costs any work, so none is thrown.
class ProgressNotes {
 public:
  // Both must outlive it.
  ProgressNotes(ClaimedTask& task, const WorkQueue& queue) : task_(task), queue_(queue) {}

  // Writes now and then, in the background.
  void show(const TaskProgress& progress);
  // After a stop: the note stays, with the progress that was saved.
  void showSaved();
  // The job has its answer.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  void write(const ProgressNote& note) const;
  // Waits for the background, and passes over a failure of `change`.
  void finishWith(const std::function<void()>& change);
  void tolerate(const std::function<void()>& change);

  ClaimedTask& task_;
  const WorkQueue& queue_;
  Clock::time_point due_;
  std::chrono::seconds interval_{1};
  bool warned_ = false;
  std::future<void> writing_;  // last, since its end waits for work that uses the others
};

}  // namespace gpuowl
