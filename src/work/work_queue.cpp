// Taking work from the queue. Recording it is in work_record.cpp.
#include "work/work_queue.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "work/undone_notes.h"

namespace gpuowl {

namespace fs = std::filesystem;

// The queue as one call finds it.
struct WorkQueue::View {
  RecordedResults results;
  FileLock::Set lock{};  // empty if another program keeps it: work can then start, but nothing can change
  std::string text{};
  std::vector<WorkLine> lines{};
  LineEdits edits{};
};

Failure currentFailure() {
  try {
    throw;
  } catch (const InputError& error) {
    return {Ending::refused, error.what()};
  } catch (const std::bad_alloc&) {
    return {Ending::failed, "out of memory"};
  } catch (const std::exception& error) {
    return {Ending::failed, error.what()};
  }
}

std::vector<fs::path> QueueSettings::allResultsFiles() const {
  std::vector<fs::path> files = {resultsFile()};
  for (const Sibling& sibling : siblings) files.push_back(folder / sibling.resultsName);
  return files;
}

WorkQueue::WorkQueue(QueueSettings settings, JobSettings jobSettings, Kinds kinds, Log log,
                     std::stop_token stop)
    : settings_(std::move(settings)),
      jobSettings_(std::move(jobSettings)),
      kinds_(kinds),
      stop_(std::move(stop)),
      notices_(log),
      file_(settings_.queueFile(), settings_.locks, notices_, log, stop_),
      log_(std::move(log)) {
  settings_.locks.afterTakeover = [results = settings_.resultsFile()](FileLock& lock, const fs::path& file) {
    if (file == results) fenceResults(file, lock);
  };
}

void WorkQueue::requireUsableResults() const {
  const fs::path results = settings_.resultsFile();
  try {
    std::error_code ignored;
    if (isLink(results) || fs::exists(results, ignored)) {
      File::openToAppend(results);
      File::openToRead(results);
    }
    FileLock::tryTake(results, Log::toMemory(), settings_.locks);
  } catch (const FileError& error) {
    throw InputError(fmt::format("no result could be recorded in '{}': {}", results.string(), error.what()));
  }
}

void WorkQueue::readInto(View& view, const Log& log) {
  view.lock = FileLock::take({file()}, log, settings_.locks, stop_, [&](const fs::path& lock) {
    sayWaiting(lock);
    return false;
  });
  view.text = view.lock.empty() ? QueueFile::peek(file()) : file_.read(*view.lock.front());
  // Its holder may be in the middle of a line.
  if (view.lock.empty()) view.text.resize(view.text.find_last_of("\r\n") + 1);
  view.lines = parseWorktodo(view.text, kinds_);
}

Offer WorkQueue::take(SetAside& setAside, const Log& log) {
  View view{RecordedResults(settings_.allResultsFiles())};
  readInto(view, log);
  Offer offer{.locked = view.lock.empty()};
  for (const WorkLine& line : view.lines) {
    if (line.assignment) continue;
    notices_.sayOnce(fmt::format("{} stays in '{}' undone: {}", excerpt(line.text.content), file().string(),
                                 line.problem));
    offer.unusable += line.foreign ? 0 : 1;
  }
  {
    const std::scoped_lock lock(mutex_);
    hasWrongLine_ = offer.unusable != 0;
  }

  const std::vector<SavedJob> saved = savedJobs(settings_.folder, kinds_);
  for (const SavedJob& each : saved) clearIfAnswered(each, view.results, log);
  bool found = std::ranges::any_of(saved, [&](const SavedJob& each) {
    return each.finished && !isSiblings(*each.job, view) &&
           offerJob({each.job, each.id}, true, setAside, offer, log);
  });
  for (const bool urgent : {true, false}) {
    found = found || std::ranges::any_of(view.lines, [&](const WorkLine& line) {
              return line.assignment && line.assignment->job->urgent() == urgent &&
                     offerLine(line, view, setAside, offer, log);
            });
  }

  if (!offer.locked) {
    file_.write(*view.lock.front(), edited(view.text, view.edits));
    saveNotes(view, saved);
  } else if (found && !QueueFile::peek(file()).starts_with(view.text)) {
    // The line may have been finished between the reading and the claim.
    offer.task.reset();
  }
  return offer;
}

// A finished job is recorded by the queue that has its line.
bool WorkQueue::isSiblings(const Job& job, const View& view) const {
  const auto hasLine = [&](const std::vector<WorkLine>& lines) {
    return std::ranges::any_of(lines, [&](const WorkLine& line) {
      return line.assignment && line.assignment->job->exponent() == job.exponent();
    });
  };
  return !hasLine(view.lines) &&
         std::ranges::any_of(settings_.siblings, [&](const QueueSettings::Sibling& sibling) {
           try {
             const std::string text = QueueFile::peek(settings_.folder / sibling.queueName);
             return hasLine(parseWorktodo(text, kinds_));
           } catch (const std::runtime_error&) {
             return true;  // Once it can be read, it may have.
           }
         });
}

bool WorkQueue::offerLine(const WorkLine& line, View& view, SetAside& setAside, Offer& offer,
                          const Log& log) {
  const Assignment& assignment = *line.assignment;
  Preliminary first;
  if (!setAside.contains(assignment)) {
    if (dropIfAnswered(line, view, log)) return false;
    first = preliminaryOf(assignment);
  }
  if (first.job && view.results.answers(*first.job, assignment.id)) {
    view.edits[&line] = assignment.wish->lineWhenDone;
  } else if (first.job) {
    const Assignment before = {first.job, assignment.id};
    if (offerJob(before, false, setAside, offer, log)) return true;
    if (!setAside.contains(before)) return false;
  }
  if (!offerJob(assignment, false, setAside, offer, log)) return false;
  if (assignment.wish && !first.job) {
    log.write(fmt::format("{}: testing without the P-1 factoring that its line still wants: {}",
                          assignment.job->name(), first.whyNot));
  }
  return true;
}

bool WorkQueue::offerJob(const Assignment& assignment, bool onlyFinished, SetAside& setAside, Offer& offer,
                         const Log& log) {
  try {
    if (!setAside.contains(assignment)) {
      offer.task = tryStart(assignment, onlyFinished, log);
      if (offer.task) return true;
      ++offer.busy;
      offer.mayFreeUp |= claimIsInDoubt(*assignment.job);
      return false;
    }
  } catch (const std::exception&) {
    reportUndone(*assignment.job, currentFailure());
    setAside.add(assignment);
  }
  ++offer.unusable;
  return false;
}

std::unique_ptr<ClaimedTask> WorkQueue::take(const JobPointer& job, const Log& log) {
  View view{RecordedResults(settings_.allResultsFiles())};
  readInto(view, log);
  const WorkLine* own = nullptr;
  for (const WorkLine& line : view.lines) {
    if (!line.assignment || line.assignment->job->exponent() != job->exponent()) continue;
    if (line.assignment->job->name() != job->name()) {
      log.write(fmt::format("'{}' holds other work on this exponent, which stays there: {}", file().string(),
                            line.assignment->job->name()));
    } else if (own == nullptr && !dropIfAnswered(line, view, log)) {
      own = &line;
    }
  }
  std::unique_ptr<ClaimedTask> task =
      tryStart(own != nullptr ? *own->assignment : Assignment{job}, false, log);
  if (!task) {
    throw ExponentBusy(fmt::format("another process is at work on exponent {} in '{}'", job->exponent(),
                                   fs::absolute(file()).parent_path().string()));
  }
  if (task->assignment.wish) {
    log.write(fmt::format("{}: testing without the P-1 factoring that its line still wants", job->name()));
  }
  if (!view.lock.empty()) {
    file_.write(*view.lock.front(), edited(view.text, view.edits));
    saveNotes(view, savedJobs(settings_.folder, kinds_));
  }
  return task;
}

bool WorkQueue::dropIfAnswered(const WorkLine& line, View& view, const Log& log) const {
  if (!view.results.answers(*line.assignment->job, line.assignment->id)) return false;
  view.edits[&line] = "";
  if (!view.lock.empty()) {
    log.write(fmt::format("{} has its result under that ID already, and leaves the queue",
                          excerpt(line.text.content)));
  }
  return true;
}

Preliminary WorkQueue::preliminaryOf(const Assignment& line) const {
  if (!line.wish) return {};
  for (const WorkKind* const kind : kinds_) {
    try {
      Preliminary first = kind->preliminary(line, jobSettings_, settings_.folder);
      if (first.job || !first.whyNot.empty()) return first;
    } catch (const std::runtime_error& error) {
      return {.whyNot = error.what()};
    }
  }
  return {.whyNot = "this program does not do it"};
}

std::unique_ptr<Claim> WorkQueue::tryClaim(const Job& job, const Log& log) const {
  return Claim::tryTake(settings_.folder, job.folderName(), settings_.pooled ? &settings_.locks : nullptr,
                        log);
}

// Null if another worker has it, or has just retired it. A finished job is beyond the reach of the settings.
std::unique_ptr<ClaimedTask> WorkQueue::tryStart(Assignment assignment, bool onlyFinished, const Log& log) {
  if (!onlyFinished) requireRunnable(assignment, jobSettings_);
  std::unique_ptr<Claim> claim = tryClaim(*assignment.job, log);
  if (!claim) return nullptr;

  // Asked only now that the work is claimed: until then its last holder could still have finished it.
  const std::string name = assignment.job->name();
  const std::vector<SavedJob> saved = savedJobs(settings_.folder, assignment.job->folderName(), kinds_);
  const auto finished = std::ranges::find_if(saved, [&](const SavedJob& each) {
    return each.finished && each.name() == name && (!onlyFinished || each.id == assignment.id);
  });
  if (onlyFinished) {
    if (finished == saved.end()) return nullptr;
    assignment.job = finished->job;
  } else {
    nameOtherWork(*assignment.job, saved, log);
    if (!assignment.notice.empty()) log.write(fmt::format("{}: {}", name, assignment.notice));
  }
  auto task = std::make_unique<ClaimedTask>(std::move(assignment), std::move(claim), jobSettings_, log);
  // A save that could not be read just now may be a finished one too.
  task->mayBeRecorded = finished != saved.end() || std::ranges::count(saved, nullptr, &SavedJob::job) != 0;
  for (const SavedJob& each : saved) {
    if (each.name() == name) task->fractionSaved = each.finished ? 1 : each.progress.fraction;
  }
  const std::scoped_lock lock(mutex_);
  newNotes_[name] = "";
  return task;
}

// Started work on the exponent is never passed over in silence, nor begun again from nothing.
void WorkQueue::nameOtherWork(const Job& job, const std::vector<SavedJob>& saved, const Log& log) const {
  const auto isOwn = [&](const SavedJob& each) { return each.name() == job.name(); };
  const auto mention = [&](const SavedJob& each, const fs::path& folder) {
    log.write(fmt::format("'{}' holds other work on this exponent, which stays there: {}, {}",
                          (folder / job.folderName()).lexically_normal().string(), each.name(),
                          each.job ? fmt::format("{:.2f}% done", 100 * each.progress.fraction) : "damaged"));
  };
  const auto own = std::ranges::find_if(saved, isOwn);
  // A line need not name all that decides its answer, so two saves can bear its name.
  const bool ambiguous = std::ranges::count_if(saved, isOwn) > 1;
  for (const SavedJob& each : saved) {
    if (ambiguous || !isOwn(each)) mention(each, settings_.folder);
  }
  if (settings_.ownFolder.empty()) return;

  const bool startsAnew = own == saved.end() && jobSettings_.importFile.empty();
  const auto refuse = [&](const fs::path& save) {
    throw InputError(fmt::format(
        "{} has a save outside the pool, in '{}'. Move that into '{}' to go on from it, or away to "
        "start again",
        job.name(), save.lexically_normal().string(), settings_.folder.string()));
  };
  for (const SavedJob& each : savedJobs(settings_.ownFolder, job.folderName(), kinds_)) {
    if (startsAnew && isOwn(each)) refuse(settings_.ownFolder / job.folderName());
    mention(each, settings_.ownFolder);
  }
  const std::vector<fs::path> foreign = job.foreignSaves(settings_.ownFolder);
  if (startsAnew && !foreign.empty() && job.foreignSaves(settings_.folder).empty()) refuse(foreign.front());
}

void WorkQueue::reportUndone(const Job& job, const Failure& failure) {
  notices_.sayOnce(
      fmt::format("{} stays in '{}' undone: {}", excerpt(job.name()), file().string(), failure.cause));
  const std::scoped_lock lock(mutex_);
  newNotes_[job.name()] = failure.cause;
  worstJob_ = std::max(worstJob_, failure.ending);
}

bool WorkQueue::holdsWork() const {
  const std::string text = QueueFile::peek(file());
  return std::ranges::any_of(parseWorktodo(text, kinds_),
                             [](const WorkLine& line) { return line.assignment.has_value(); });
}

bool WorkQueue::hasLineFor(const Job& job) const {
  const std::string text = QueueFile::peek(file());
  return std::ranges::any_of(parseWorktodo(text, kinds_), [&](const WorkLine& line) {
    return line.assignment && line.assignment->job->name() == job.name();
  });
}

Ending WorkQueue::ending() const {
  const std::scoped_lock lock(mutex_);
  return hasWrongLine_ || file_.additionsLeft() ? Ending::refused : worstJob_;
}

// A note lasts until its job starts again, or has neither a line nor a save.
void WorkQueue::saveNotes(const View& view, const std::vector<SavedJob>& saved) {
  const UndoneNotes before = readUndoneNotes(file());
  UndoneNotes all;
  {
    const std::scoped_lock lock(mutex_);
    all = std::exchange(newNotes_, {});
  }
  all.insert(before.begin(), before.end());
  std::erase_if(all, [](const auto& note) { return note.second.empty(); });

  UndoneNotes notes;
  for (const SavedJob& each : saved) notes.insert(all.extract(each.name()));
  for (const WorkLine& line : view.lines) {
    if (!all.empty() && line.assignment) notes.insert(all.extract(line.assignment->job->name()));
  }
  if (notes != before) writeUndoneNotes(file(), notes);
}

void WorkQueue::sayWaiting(const fs::path& lock) {
  notices_.sayOnce(fmt::format("waiting for '{}'; if it is empty and no other program is running, delete it",
                               lock.string()));
}

bool WorkQueue::claimIsInDoubt(const Job& job) {
  const auto renewal = FileLock::remoteRenewal(settings_.folder / job.folderName(), settings_.locks);
  const std::scoped_lock lock(mutex_);
  return renewal && firstRenewalSeen_.try_emplace(job.folderName(), *renewal).first->second == *renewal;
}

}  // namespace gpuowl
