// All that the queue knows of a kind of work. Each folder of src/jobs implements the three classes here, and
// jobs/kinds.cpp lists them. Claims, IDs, the exactly-once record and the isolation of failures are the
// queue's, and so the same for every kind.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/errors.h"
#include "base/log.h"
#include "work/assignment.h"
#include "work/effort.h"
#include "work/job_settings.h"
#include "work/layout.h"

namespace gpuowl {

struct Device;
class JobFolder;

using Json = nlohmann::ordered_json;

// The device, not the job, is at fault: a worker that meets several in a row ends.
struct DeviceFailure : RunError {
  using RunError::RunError;
};

struct TaskProgress {
  double fraction = 0;
  double secondsLeft = 0;  // 0 until it is known
  // For work in stages: the one under way, from 1, and its iterations.
  u32 stage = 0;
  u64 stageDone = 0;
  u64 stageLength = 0;
  u64 stageStart = 0;  // the iterations of those before

  // Of the whole job at this speed, or 0.
  double wholeSeconds() const { return fraction < 1 ? secondsLeft / (1 - fraction) : 0; }
};

// A line from which AutoPrimeNet reads a job's progress.
struct ProgressNote {
  // In the work folder: either within progressFolderName(), or with progressNoteMark in its text.
  std::filesystem::path name;
  std::string text;
  std::string logLine{};  // the same for the log of a pool; may be empty
};

// AutoPrimeNet searches every folder whose name ends in the exponent, and no program's saves are in this one.
inline std::string progressFolderName(u32 exponent) { return "progress-" + std::to_string(exponent); }

// What a worker lends to a task. All are called only on the thread that runs the task.
struct Workbench {
  // Opens the device if need be. Lane 1 is the second run of a twin.
  std::function<Backend&(EngineChoice choice, u32 lane)> backend{};
  std::function<const Device&()> device{};  // for kernels of the kind's own
  std::function<bool()> stopRequested = [] { return false; };
  std::function<void(const TaskProgress&)> progress = [](const TaskProgress&) {};  // up to ten times a second
  // The rest is host work, so the worker may start its next job. A task that then needs the device after all
  // shares it with that job.
  std::function<void()> releaseDevice = [] {};
};

// A checked answer. It must be the same whenever a finished task gives it again.
struct Result {
  // A JSON object with the result line's keys, "timestamp" among them, but for who reports it. Empty for work
  // that has nothing to tell PrimeNet.
  std::string findings{};
  std::string verdict{};     // for the log's last line: "M( 127 )P, ..."
  bool unsafe = false;       // some of it ran under JobSettings::unsafeSetting(), so it gets no ID
  bool foundFactor = false;  // which retires the lines whose Job::settledByFactor()
  std::string nextLine{};    // work that the answer calls for, to go first in the queue
};

struct Outcome {
  std::optional<Result> result{};  // nothing after a clean stop
  bool mismatch = false;           // with what the user expected, for the exit code
};

// A job in a worker's hands. The order that gives exactly one result wherever a kill falls: run(), record the
// result unless it is recorded already, take the line off the queue, retire().
class Task {
 public:
  virtual ~Task() = default;

  // Goes on from the job's saved state, and saves it again at a stop or a failure. At the end it saves that
  // it has finished, and from then on gives the same result without a device; if that save fails, it gives
  // the result all the same. Logs progress, but not the verdict. Throws InputError, RunError or ClaimLost.
  // After a pause, which looks like a stop, it is called again.
  virtual Outcome run(const Workbench& bench) = 0;
  // After run() has a result: whether `line`, which names this job, still asks what the task has answered.
  virtual bool answers(const Assignment& /*line*/) const { return true; }
  // Removes the finished job's files, the save that says so last. `queued` are the jobs with lines.
  virtual void retire(std::span<const JobPointer> queued) = 0;
  // Instead of run(), for a job that a factor or its own result has made pointless: clears its files away.
  virtual void abandon() {}
};

// All outlive the task.
struct TaskSite {
  JobFolder& folder;  // claimed for the task
  const JobSettings& settings;
  const Log& log;
  std::string id{};  // the assignment's, to be saved with the state; or empty
};

// What is asked, and no more. It never changes.
class Job {
 public:
  virtual ~Job() = default;

  virtual u32 exponent() const = 0;
  // "LL 44497", "PRP 1063/1485761479", "TF 1063 from 2^20 to 2^40": its identity, with all in its line that
  // decides the answer.
  virtual std::string name() const = 0;
  // The folder that is claimed for it: the exponent, or for jobs that are to run side by side EXPONENT-MORE.
  virtual std::string folderName() const { return std::to_string(exponent()); }

  // Of the whole job.
  virtual Effort effort() const { return {}; }

  // Throws InputError, quickly and without touching a file, if it cannot be run with these settings.
  virtual void requireRunnable(const JobSettings& settings) const = 0;
  // Whether a line of results.txt, of its exponent, is an answer to it.
  virtual bool isAnsweredBy(const Json& result) const = 0;
  virtual std::unique_ptr<Task> open(const TaskSite& site) const = 0;

  // It is done before the other lines.
  virtual bool urgent() const { return false; }
  // For -iters and -inject to count.
  virtual bool hasIterations() const { return true; }
  virtual bool settledByFactor() const { return false; }
  // Nothing if AutoPrimeNet reads none of this work in that layout, or it is too early to tell.
  virtual std::optional<ProgressNote> progressNote(Layout /*layout*/,
                                                   const TaskProgress& /*progress*/) const {
    return std::nullopt;
  }
  // The files in a work folder from which another program would resume it.
  virtual std::vector<std::filesystem::path> foreignSaves(const std::filesystem::path& /*workFolder*/) const {
    return {};
  }
};

// A job with files in a work folder, as of its newest save.
struct SavedJob {
  JobPointer job{};       // null if no save can be read
  std::string problem{};  // why not
  std::string id{};       // TaskSite's at the last save
  // But not retired: a kill came between. Its result may not be recorded yet.
  bool finished = false;
  TaskProgress progress{};
  u64 savedAt = 0;           // seconds since 1970
  std::string detailText{};  // for -status
  std::string detailJson{};  // an object, for -status json

  // These are filled in by savedJobs().
  std::string_view kind{};
  std::string folderName{};
  bool running = false;

  std::string name() const;
};

// A job that is to be done before a line's own, under the same ID and with a result of its own.
struct Preliminary {
  JobPointer job{};
  std::string whyNot{};  // without a job, for the log; empty if the kind has nothing to say
};

class WorkKind {
 public:
  virtual ~WorkKind() = default;

  // "LL", "TF".
  virtual std::string_view name() const = 0;
  // The words before '=' in its lines.
  virtual std::vector<std::string_view> keywords() const = 0;
  // Checks the form only: Job::requireRunnable() judges the numbers. Throws InputError, or ForeignLine.
  virtual Assignment parse(const LineFields& line) const = 0;
  // Its jobs in a folder that Job::folderName() may have named. Changes nothing. Throws FileError.
  virtual std::vector<SavedJob> saved(const std::filesystem::path& jobFolder) const = 0;

  // Asked for a line with a FactoringWish each time that it is about to start, until the job that this gives
  // is recorded: then the line is rewritten without the wish.
  virtual Preliminary preliminary(const Assignment& /*line*/, const JobSettings& /*settings*/,
                                  const std::filesystem::path& /*workFolder*/) const {
    return {};
  }
  // A line of the self-test's table, for a kind with kernels of its own; empty for none.
  virtual std::string selfTestName() const { return {}; }
  virtual bool selfTest(const Device& /*device*/, const std::string& /*compilerOptions*/, bool /*quick*/,
                        const Log& /*log*/) const {
    return true;
  }
};

// Throws InputError unless the job can be run with these settings, and under its ID.
void requireRunnable(const Assignment& assignment, const JobSettings& settings);
// For a task that finds that its unfinished state is unsafe: throws InputError if it has an ID.
void refuseIdForUnsafeState(const TaskSite& site);

// Those in one of its folders, and those in all, by exponent. Neither changes anything. A folder that cannot
// be read gives a SavedJob that says so.
std::vector<SavedJob> savedJobs(const std::filesystem::path& workFolder, const std::string& folderName,
                                Kinds kinds);
std::vector<SavedJob> savedJobs(const std::filesystem::path& workFolder, Kinds kinds);

}  // namespace gpuowl
