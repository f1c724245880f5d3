// A job that one worker has to itself, with the task that does it.
#pragma once

#include <memory>

#include "store/job_folder.h"
#include "work/file_lock.h"
#include "work/work_kind.h"

namespace gpuowl {

// The right to one folder of a work folder, for this object's life.
class Claim {
 public:
  // Null if another worker has it. `pool` is null unless machines share the work folder: the system's own
  // locks need not reach other machines, or end with one. Throws FileError.
  static std::unique_ptr<Claim> tryTake(const std::filesystem::path& workFolder, const std::string& name,
                                        const LockTerms* pool, const Log& log);

  JobFolder& folder() { return folder_; }
  // False if another machine has taken it over.
  bool held() { return !lock_ || lock_->held(); }
  // The same as of the last look, without asking the file system.
  bool lost() const { return lock_ && lock_->lost(); }

 private:
  Claim(std::unique_ptr<FileLock> lock, const std::filesystem::path& workFolder, const std::string& name);

  std::unique_ptr<FileLock> lock_;
  JobFolder folder_;
};

struct ClaimedTask {
  // `settings` must outlive it. Throws what Job::open() does.
  ClaimedTask(Assignment asked, std::unique_ptr<Claim> taken, const JobSettings& settings, Log workerLog)
      : assignment(std::move(asked)),
        log(std::move(workerLog)),
        claim(std::move(taken)),
        task(assignment.job->open({claim->folder(), settings, log, assignment.id})) {}

  Assignment assignment;
  Log log;
  std::unique_ptr<Claim> claim;
  std::unique_ptr<Task> task;
  // A kill came between the end of this work and its retirement, so its result may be recorded already.
  bool mayBeRecorded = false;
  double fractionSaved = 0;
  bool appended = false;  // its result is known to be recorded
};

}  // namespace gpuowl
