#include "work/work_queue.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Room for 100,000 lines several times over.
constexpr u64 largestQueueFile = u64{32} << 20;

bool isPresent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() != fs::file_type::not_found;
}

std::vector<WorkLine> parseQueueFile(const fs::path& path, std::string_view text) {
  try {
    return parseWorktodo(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use '{}': {}", path.string(), error.what()));
  }
}

const Job* jobOf(const WorkLine& line) {
  return line.assignment ? std::get_if<Job>(&line.assignment->work) : nullptr;
}

bool asksFor(const WorkLine& line, const Work& work) {
  return line.assignment && sameWork(line.assignment->work, work);
}

template <class Predicate>
const WorkLine* firstLine(const std::vector<WorkLine>& lines, Predicate predicate) {
  const auto found = std::ranges::find_if(lines, predicate);
  return found == lines.end() ? nullptr : &*found;
}

Assignment assignmentFor(const Work& work, const std::vector<WorkLine>& lines) {
  const WorkLine* const line = firstLine(lines, [&](const WorkLine& each) { return asksFor(each, work); });
  return line != nullptr ? *line->assignment : Assignment{work};
}

bool isMadePointlessBy(const Result& result, const WorkLine& line) {
  const auto* const search = std::get_if<FactorOutcome>(&result);
  const Job* const job = jobOf(line);
  return search != nullptr && !search->factors.empty() && job != nullptr &&
         job->exponent == search->covered.exponent && job->kind != TestKind::cert && job->factors.empty();
}

// The line that a probable prime adds, unless it is there. N/A keeps AutoPrimeNet from registering it.
std::optional<std::string> confirmationOf(const Result& result, const std::vector<WorkLine>& lines) {
  const auto* const test = std::get_if<TestResult>(&result);
  if (test == nullptr || test->job.kind != TestKind::prp || !test->outcome.prime ||
      !test->job.factors.empty()) {
    return std::nullopt;
  }
  const Work work = Job{.kind = TestKind::lucasLehmer, .exponent = test->job.exponent};
  if (firstLine(lines, [&](const WorkLine& line) { return asksFor(line, work); })) return std::nullopt;
  return fmt::format("Test=N/A,{}", test->job.exponent);
}

}  // namespace

WorkQueue::WorkQueue(QueueSettings settings, Log log, std::stop_token stop)
    : settings_(std::move(settings)),
      folder_(settings_.task.test.folder),
      file_((folder_ / "worktodo.txt").lexically_normal()),
      log_(std::move(log)),
      stop_(std::move(stop)) {}

Offer WorkQueue::take(SetAside& setAside, const Log& log) {
  const auto lock = FileLock::take(file_, log, stop_);
  const std::string text = readWithAdditions(*lock);
  const std::vector<WorkLine> lines = parseQueueFile(file_, text);
  for (const WorkLine& line : lines) {
    if (!line.assignment) reportRefusal(line.text.content, line.problem);
  }

  Offer offer;
  const auto starts = [&](const Assignment& assignment) {
    try {
      if (!setAside.contains(assignment)) {
        requireRunnable(assignment.work, settings_.task);
        offer.task = tryStart(assignment, log);
        if (offer.task) return true;
        ++offer.busy;
        offer.mayFreeUp |= claimIsInDoubt(exponentOf(assignment.work));
        return false;
      }
    } catch (const InputError& error) {
      reportRefusal(describe(assignment.work), error.what());
      setAside.add(assignment);
    }
    ++offer.unusable;
    return false;
  };

  for (const TaskSummary& summary : summariseTasks(folder_)) {
    if (summary.finished && !summary.running && starts(assignmentFor(summary.work, lines))) return offer;
  }
  for (const bool certs : {true, false}) {
    for (const WorkLine& line : lines) {
      const Job* const job = jobOf(line);
      if (certs != (job != nullptr && job->kind == TestKind::cert)) continue;
      if (!line.assignment) {
        ++offer.unusable;
      } else if (starts(*line.assignment)) {
        return offer;
      }
    }
  }
  return offer;
}

std::unique_ptr<Task> WorkQueue::take(const Work& work, const Log& log) {
  const auto lock = FileLock::take(file_, log, stop_);
  const std::string text = readWithAdditions(*lock);
  std::unique_ptr<Task> task = tryStart(assignmentFor(work, parseQueueFile(file_, text)), log);
  if (!task) {
    throw ExponentBusy(fmt::format("another process is at work on exponent {} in '{}'", exponentOf(work),
                                   fs::absolute(file_).parent_path().string()));
  }
  return task;
}

bool WorkQueue::finish(Task& task, const Result& result, const Log& log) {
  {
    const auto lock = FileLock::take(file_, log, stop_);
    const std::string text = readWithAdditions(*lock);
    const std::vector<WorkLine> lines = parseQueueFile(file_, text);
    const fs::path results = folder_ / settings_.resultsFile;
    const auto resultsLock = FileLock::take(results, log, stop_);
    if (!task.stillOurs()) return false;

    // AutoPrimeNet may have rewritten the line, or given it an ID, while the task ran.
    const Assignment& assignment = task.assignment();
    const std::optional<std::string> recordedId =
        task.wasFinished() ? findResult(results, result) : std::nullopt;
    const WorkLine* own = firstLine(lines, [&](const WorkLine& line) {
      return asksFor(line, assignment.work) && line.assignment->id == recordedId.value_or(assignment.id);
    });
    if (!recordedId) {
      // A result computed under flags that are refused for assigned work must not gain an ID.
      const bool mayGainId = !unsafeSetting(settings_.task.test);
      const auto isAnswered = [&](const WorkLine& line) {
        return asksFor(line, assignment.work) && (mayGainId || line.assignment->id.empty());
      };
      if (own == nullptr) own = firstLine(lines, isAnswered);
      appendResult(results,
                   resultLine(result, own ? own->assignment->id : assignment.id, settings_.reporter));
    }

    std::vector<const WorkLine*> leaving;
    for (const WorkLine& line : lines) {
      const bool pointless = isMadePointlessBy(result, line);
      if (pointless) log.write(fmt::format("the factor retires the line {}", excerpt(line.text.content)));
      if (pointless || &line == own) leaving.push_back(&line);
    }
    std::string changed = withoutLines(text, leaving);
    if (const std::optional<std::string> confirmation = confirmationOf(result, lines)) {
      log.write(fmt::format("a Lucas-Lehmer test must confirm this probable prime: {} is now first in '{}'",
                            *confirmation, file_.string()));
      changed = joinLines(*confirmation, changed);
    }
    if (changed != text) write(*lock, changed);
  }
  task.retire();
  return true;
}

void WorkQueue::reportRefusal(std::string_view work, std::string_view cause) {
  reportOnce(fmt::format("{} stays in '{}' undone: {}", excerpt(work), file_.string(), cause));
}

void WorkQueue::write(FileLock& lock, std::string_view text) const {
  if (!lock.held())
    throw RunError(fmt::format("another machine has broken our lock on '{}'", file_.string()));
  replaceFile(file_, {asBytes(text)});
}

std::string WorkQueue::readWithAdditions(FileLock& lock) {
  std::string text = isPresent(file_) ? readTextFile(file_, largestQueueFile) : "";
  for (const char* const name : {"worktodo.add", "worktodo.add.txt"}) {
    const fs::path path = fs::path(file_).replace_filename(name);
    if (!isPresent(path)) continue;
    const auto addLock = FileLock::take(path, log_, stop_);
    try {
      const u64 room = largestQueueFile - std::min<u64>(text.size() + 2, largestQueueFile);
      const std::string added = joinLines(readTextFile(path, room), "");
      // The lines are there already if a kill came before the removal below.
      if (!('\n' + text).ends_with('\n' + added) && !added.empty()) {
        std::string joined = joinLines(text, added);
        parseQueueFile(path, joined);
        write(lock, joined);
        text = std::move(joined);
      }
      removePath(path);
      syncFolder(folder_);
    } catch (const InputError& error) {
      reportOnce(error.what());
    }
  }
  return text;
}

void WorkQueue::reportOnce(const std::string& message) {
  // A file of the wrong kind should not flood the log.
  constexpr size_t mostReports = 1000;
  const std::scoped_lock lock(mutex_);
  if (reported_.size() == mostReports || !reported_.insert(message).second) return;
  log_.error(message);
  if (reported_.size() == mostReports) log_.error("further unusable lines are skipped without a message");
}

// Null if another worker has it.
std::unique_ptr<Task> WorkQueue::tryStart(const Assignment& assignment, const Log& log) {
  // The system's own locks, which the task takes, need not reach other machines or end with one.
  std::unique_ptr<FileLock> claim;
  if (settings_.pooled) {
    claim = FileLock::tryTake(claimPath(exponentOf(assignment.work)), log);
    if (!claim) return nullptr;
  }
  try {
    return std::make_unique<Task>(assignment, settings_.task, log, std::move(claim));
  } catch (const ExponentBusy&) {
    return nullptr;
  }
}

bool WorkQueue::claimIsInDoubt(u32 exponent) {
  const std::optional<fs::file_time_type> renewal = FileLock::remoteRenewal(claimPath(exponent));
  const std::scoped_lock lock(mutex_);
  return renewal && firstRenewalSeen_.try_emplace(exponent, *renewal).first->second == *renewal;
}

fs::path WorkQueue::claimPath(u32 exponent) const {
  return fs::path(file_).replace_filename(std::to_string(exponent));
}

}  // namespace gpuowl
