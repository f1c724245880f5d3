// One pair of a queue and its results, shared by workers, processes, machines and AutoPrimeNet.
//
// Every change is made under worktodo.txt.lck, from the files as they are then. A finished task appends its
// result, leaves the queue, and only then loses its checkpoint. After a kill at any point that checkpoint is
// still there, gives the same result again, and the remaining steps follow: exactly one result.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <stop_token>

#include "work/claimed_task.h"
#include "work/queue_file.h"
#include "work/results.h"
#include "work/worktodo.h"

namespace gpuowl {

// The values are the program's exit codes.
enum class Ending { clean = 0, failed = 1, refused = 2, incomplete = 3, stoppedWithWorkLeft = 75 };

struct Failure {
  Ending ending = Ending::failed;
  std::string cause;
};

// What the exception that is being handled means to the user.
Failure currentFailure();

struct QueueSettings {
  std::filesystem::path folder = ".";  // of these two files, and of the jobs' folders
  std::filesystem::path queueName = "worktodo.txt";
  std::filesystem::path resultsName = "results.txt";
  Reporter reporter{};
  bool pooled = false;                // machines share the folder
  std::filesystem::path ownFolder{};  // this machine's work folder, if it is not `folder`
  LockTerms locks{};
  bool awaitOthers = false;  // its workers end only when no line is left, whoever is at work on it
  Layout layout = Layout::gpuowl;
  std::filesystem::path logName = "gpuowl.log";
  bool showsProgress = false;  // in notes for AutoPrimeNet

  // Another queue of the folder, which shares the jobs' folders with this one.
  struct Sibling {
    std::filesystem::path queueName;
    std::filesystem::path resultsName;
  };
  std::vector<Sibling> siblings{};

  std::filesystem::path queueFile() const { return (folder / queueName).lexically_normal(); }
  std::filesystem::path resultsFile() const { return folder / resultsName; }
  std::vector<std::filesystem::path> allResultsFiles() const;
};

// The assignments that a device has found it cannot do.
class SetAside {
 public:
  void add(const Assignment& assignment) { names_.insert(nameOf(assignment)); }
  bool contains(const Assignment& assignment) const { return names_.contains(nameOf(assignment)); }

 private:
  static std::string nameOf(const Assignment& assignment) {
    return assignment.job->name() + ' ' + assignment.id;
  }

  std::set<std::string> names_;
};

// A task, or why there is none.
struct Offer {
  std::unique_ptr<ClaimedTask> task{};
  size_t busy = 0;         // lines that others are at work on
  size_t unusable = 0;     // lines that are wrong, or set aside
  bool mayFreeUp = false;  // a machine that has claimed a line has given no sign of life yet
  bool locked = false;     // another program has the queue, and may be adding to it
};

// For use from any thread. All that waits for a lock throws WaitStopped after a stop.
class WorkQueue {
 public:
  WorkQueue(QueueSettings settings, JobSettings jobSettings, Kinds kinds, Log log, std::stop_token stop);

  const std::filesystem::path& file() const { return file_.path(); }
  const QueueSettings& settings() const { return settings_; }
  const JobSettings& jobSettings() const { return jobSettings_; }
  Kinds kinds() const { return kinds_; }
  const Log& log() const { return log_; }

  // Throws InputError if a result could not be recorded.
  void requireUsableResults() const;

  // The first that is free of: work that a kill cut short at its end, urgent lines, the other lines. What
  // cannot start is reported and set aside. The task writes to `log`.
  Offer take(SetAside& setAside, const Log& log);
  // Work from the command line. If a line asks for the same, the task is that line's, since they share their
  // checkpoints. Throws InputError, RunError or ExponentBusy.
  std::unique_ptr<ClaimedTask> take(const JobPointer& job, const Log& log);

  // Records the result and retires the task. `onDelay` is called if a lock takes long. Throws ClaimLost, with
  // nothing changed, if the task was taken over.
  void finish(
      ClaimedTask& task, const Result& result, const std::function<void()>& onDelay = [] {});

  // Says once, whichever workers meet it, why a job stays undone, and notes that for -status.
  void reportUndone(const Job& job, const Failure& failure);
  // For what has been left undone so far.
  Ending ending() const;
  // Whether it has a usable line now.
  bool holdsWork() const;
  bool hasLineFor(const Job& job) const;
  // Whether finish() has recorded anything.
  bool hasRecorded() const { return hasRecorded_; }

 private:
  struct View;

  // In work_queue.cpp.
  void readInto(View& view, const Log& log);
  bool isSiblings(const Job& job, const View& view) const;
  bool offerLine(const WorkLine& line, View& view, SetAside& setAside, Offer& offer, const Log& log);
  bool offerJob(const Assignment& assignment, bool onlyFinished, SetAside& setAside, Offer& offer,
                const Log& log);
  std::unique_ptr<Claim> tryClaim(const Job& job, const Log& log) const;
  std::unique_ptr<ClaimedTask> tryStart(Assignment assignment, bool onlyFinished, const Log& log);
  void nameOtherWork(const Job& job, const std::vector<SavedJob>& saved, const Log& log) const;
  bool dropIfAnswered(const WorkLine& line, View& view, const Log& log) const;
  Preliminary preliminaryOf(const Assignment& line) const;
  bool claimIsInDoubt(const Job& job);
  void saveNotes(const View& view, const std::vector<SavedJob>& saved);
  void sayWaiting(const std::filesystem::path& lock);

  // In work_record.cpp.
  std::vector<JobPointer> record(ClaimedTask& task, const Result& result, const FileLock::Set& locks);
  const WorkLine* appendOnce(ClaimedTask& task, const Result& result, const std::vector<WorkLine>& lines,
                             FileLock& lock) const;
  void clearIfAnswered(const SavedJob& saved, RecordedResults& results, const Log& log) const;
  void abandon(const Job& job, ClaimedTask& finder) const;

  QueueSettings settings_;
  JobSettings jobSettings_;
  Kinds kinds_;
  std::stop_token stop_;
  Notices notices_;
  QueueFile file_;
  std::atomic<bool> hasRecorded_ = false;
  Log log_;

  mutable std::mutex mutex_;  // for the members below
  std::map<std::string, std::filesystem::file_time_type> firstRenewalSeen_;
  std::map<std::string, std::string> newNotes_;  // an empty one takes a note back
  Ending worstJob_ = Ending::clean;
  bool hasWrongLine_ = false;
};

}  // namespace gpuowl
