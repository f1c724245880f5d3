// A folder's worktodo.txt and results.txt, shared by workers, processes, machines and AutoPrimeNet.
//
// Everything is decided under worktodo.txt.lck, from the files as they are then. A finished task appends its
// result, leaves the queue, and only then loses its checkpoint. After a kill at any point that checkpoint is
// still there, gives the same result again, and the remaining steps follow: exactly one result.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <stop_token>

#include "work/task.h"
#include "work/worktodo.h"

namespace gpuowl {

struct QueueSettings {
  TaskSettings task{};                                // its folder is the queue's
  std::filesystem::path resultsFile = "results.txt";  // from that folder
  Reporter reporter{};
  bool pooled = false;  // machines share the folder, so each task is claimed
};

// The assignments that one worker has found it cannot do.
class SetAside {
 public:
  void add(const Assignment& assignment) { names_.insert(nameOf(assignment)); }
  bool contains(const Assignment& assignment) const { return names_.contains(nameOf(assignment)); }

 private:
  static std::string nameOf(const Assignment& assignment) {
    return describe(assignment.work) + assignment.id;
  }

  std::set<std::string> names_;
};

// A task, or why there is none.
struct Offer {
  std::unique_ptr<Task> task{};
  size_t busy = 0;         // lines that others are at work on
  size_t unusable = 0;     // lines that are wrong, not for us, or set aside
  bool mayFreeUp = false;  // a machine that has claimed a line has given no sign of life yet
};

// For use from any thread. All that waits for a lock throws WaitStopped after a stop.
class WorkQueue {
 public:
  WorkQueue(QueueSettings settings, Log log, std::stop_token stop);

  const std::filesystem::path& file() const { return file_; }

  // The first that is free of: work that a kill cut short at its end, Cert lines, the other lines.
  // The task writes to `log`.
  Offer take(SetAside& setAside, const Log& log);
  // Work from the command line. If a line asks for the same, the task is that line's, since they share their
  // checkpoints. Throws InputError, or ExponentBusy.
  std::unique_ptr<Task> take(const Work& work, const Log& log);

  // Records the result and retires the task. False, with nothing changed, if the task was taken over.
  bool finish(Task& task, const Result& result, const Log& log);

  // Says once, whichever workers meet it, why a line's work stays undone.
  void reportRefusal(std::string_view work, std::string_view cause);

 private:
  void write(FileLock& lock, std::string_view text) const;
  std::string readWithAdditions(FileLock& lock);
  void reportOnce(const std::string& message);
  std::unique_ptr<Task> tryStart(const Assignment& assignment, const Log& log);
  bool claimIsInDoubt(u32 exponent);
  std::filesystem::path claimPath(u32 exponent) const;

  QueueSettings settings_;
  std::filesystem::path folder_;
  std::filesystem::path file_;
  Log log_;
  std::stop_token stop_;

  std::mutex mutex_;  // for the members below
  std::set<std::string> reported_;
  std::map<u32, std::filesystem::file_time_type> firstRenewalSeen_;
};

}  // namespace gpuowl
