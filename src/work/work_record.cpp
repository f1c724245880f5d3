// The end of a job: its result is appended once, and the queue is changed as that calls for.
#include <fmt/core.h>

#include <algorithm>

#include "work/work_queue.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

bool names(const WorkLine& line, const Job& job) {
  return line.assignment && line.assignment->job->exponent() == job.exponent() &&
         line.assignment->job->name() == job.name();
}

}  // namespace

void WorkQueue::finish(ClaimedTask& task, const Result& result, const std::function<void()>& onDelay) {
  std::vector<JobPointer> queued;
  for (bool again = true; again;) {
    const FileLock::Set locks = FileLock::take({file(), settings_.resultsFile()}, task.log, settings_.locks,
                                               stop_, [&](const fs::path& lock) {
                                                 sayWaiting(lock);
                                                 onDelay();
                                                 return true;
                                               });
    try {
      queued = record(task, result, locks);
      again = false;
    } catch (const QueueChanged& error) {
      task.log.write(fmt::format("{}: reading it again", error.what()));
    }
  }
  hasRecorded_ = true;
  try {
    task.task->retire(queued);
  } catch (const FileError& error) {
    throw RunError(
        fmt::format("its result is recorded, but its files are not cleared away: {}", error.what()));
  }
}

// `locks` are those of the queue and of the results. Returns the jobs that stay in the queue.
std::vector<JobPointer> WorkQueue::record(ClaimedTask& task, const Result& result,
                                          const FileLock::Set& locks) {
  FileLock& lock = *locks.front();
  std::string text;
  try {
    text = file_.read(lock);
  } catch (const QueueChanged&) {
    throw;
  } catch (const std::runtime_error&) {
    // The answer does not wait for a queue that cannot be read.
    appendOnce(task, result, {}, *locks.back());
    throw;
  }
  const std::vector<WorkLine> lines = parseWorktodo(text, kinds_);
  const Job& job = *task.assignment.job;

  LineEdits edits;
  const WorkLine* const own = appendOnce(task, result, lines, *locks.back());
  if (own != nullptr) edits[own] = names(*own, job) ? "" : own->assignment->wish->lineWhenDone;
  std::vector<JobPointer> queued;
  for (const WorkLine& line : lines) {
    if (!line.assignment || (edits.contains(&line) && edits[&line].empty())) continue;
    const JobPointer& other = line.assignment->job;
    if (result.foundFactor && other->exponent() == job.exponent() &&
        (other->settledByFactor() || &line == own)) {
      task.log.write(fmt::format("the factor retires the line {}", excerpt(line.text.content)));
      abandon(*other, task);
      edits[&line] = "";
    } else {
      queued.push_back(other);
    }
  }

  std::string changed = edited(text, edits);
  if (!result.nextLine.empty()) {
    const JobPointer next = parseAssignment(result.nextLine, kinds_).job;
    if (std::ranges::none_of(lines, [&](const WorkLine& line) { return names(line, *next); })) {
      task.log.write(fmt::format("this result must be confirmed: {} is now first in '{}'", result.nextLine,
                                 file().string()));
      changed = joinLines(result.nextLine, changed);
    }
  }
  if (!task.claim->held()) throw ClaimLost();
  file_.write(lock, changed);
  return queued;
}

// Returns the line that the result answers, if there is one. AutoPrimeNet may have rewritten that line, or
// given it an ID, while the task ran.
const WorkLine* WorkQueue::appendOnce(ClaimedTask& task, const Result& result,
                                      const std::vector<WorkLine>& lines, FileLock& lock) const {
  const Job& job = *task.assignment.job;
  RecordedResults results(settings_.allResultsFiles());
  std::string id = result.unsafe ? "" : task.assignment.id;
  std::vector<const WorkLine*> asking;
  for (const WorkLine& line : lines) {
    if (!line.assignment || line.assignment->job->exponent() != job.exponent()) continue;
    const JobPointer first = names(line, job) ? line.assignment->job : preliminaryOf(*line.assignment).job;
    if (!first || first->name() != job.name()) continue;
    if (!task.task->answers(*line.assignment)) {
      // The ID now stands for another job.
      if (line.assignment->id == id) id.clear();
    } else if (!result.unsafe || line.assignment->id.empty()) {
      asking.push_back(&line);
    }
  }
  const auto lineWith = [&](const std::string& wanted) {
    const auto found =
        std::ranges::find_if(asking, [&](const WorkLine* line) { return line->assignment->id == wanted; });
    return found == asking.end() ? nullptr : *found;
  };

  if (task.mayBeRecorded && !result.findings.empty()) {
    const std::optional<std::string> recordedId = results.find(result);
    task.appended = recordedId.has_value();
    if (recordedId) return lineWith(*recordedId);
  }
  const WorkLine* own = lineWith(id);
  task.appended = results.answers(job, id);
  if (task.appended) return own;
  if (own == nullptr) {
    std::erase_if(asking, [&](const WorkLine* line) { return results.answers(job, line->assignment->id); });
    own = asking.empty() ? nullptr : asking.front();
    // A line without an ID may be another wish for the same test, which must not cost this one its ID.
    if (own != nullptr && !own->assignment->id.empty()) id = own->assignment->id;
  }
  if (!task.claim->held()) throw ClaimLost();
  task.mayBeRecorded = true;
  if (!result.findings.empty())
    appendResult(settings_.resultsFile(), resultLine(result, id, settings_.reporter), lock);
  task.appended = true;
  return own;
}

// If a job's last save fails and a kill follows its result, an earlier save is left that no line asks for.
void WorkQueue::clearIfAnswered(const SavedJob& saved, RecordedResults& results, const Log& log) const {
  if (!saved.job || saved.finished || !results.answers(*saved.job, saved.id)) return;
  try {
    const std::unique_ptr<Claim> claim = tryClaim(*saved.job, log);
    if (!claim) return;
    for (const SavedJob& now : savedJobs(settings_.folder, saved.folderName, kinds_)) {
      if (now.name() != saved.name() || now.id != saved.id || now.finished) continue;
      log.write(fmt::format("{} has its result already, so its earlier save is put away", now.name()));
      now.job->open({claim->folder(), jobSettings_, log})->abandon();
    }
  } catch (const ClaimLost&) {
    // Its new holder sees to it.
  } catch (const std::runtime_error& error) {
    log.error(fmt::format("the files of {} stay: {}", saved.name(), error.what()));
  }
}

// Its line goes whether or not its files can.
void WorkQueue::abandon(const Job& job, ClaimedTask& finder) const {
  try {
    const bool shared = job.folderName() == finder.assignment.job->folderName();
    const std::unique_ptr<Claim> own = shared ? nullptr : tryClaim(job, finder.log);
    if (shared || own)
      job.open({(shared ? *finder.claim : *own).folder(), jobSettings_, finder.log})->abandon();
  } catch (const std::runtime_error& error) {
    finder.log.error(fmt::format("the files of {} stay: {}", job.name(), error.what()));
  }
}

}  // namespace gpuowl
