#include "work/progress_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// The interval grows to this, so that a short job shows too. AutoPrimeNet looks at most twice an hour.
constexpr std::chrono::seconds longestNoteInterval{60};

}  // namespace

void ProgressNotes::show(const TaskProgress& progress) {
  if (!queue_.settings().showsProgress || Clock::now() < due_) return;
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  std::optional<ProgressNote> note = task_.assignment.job->progressNote(queue_.settings().layout, progress);
  if (!note) return;
  due_ = Clock::now() + interval_;
  interval_ = std::min(2 * interval_, longestNoteInterval);
  writing_ =
      std::async(std::launch::async, [this, note = *std::move(note)] { tolerate([&] { write(note); }); });
}

void ProgressNotes::showSaved() {
  if (!queue_.settings().showsProgress) return;
  const Job& job = *task_.assignment.job;
  finishWith([&] {
    for (const SavedJob& saved : savedJobs(queue_.settings().folder, job.folderName(), queue_.kinds())) {
      if (saved.name() != job.name()) continue;
      if (const auto note = job.progressNote(queue_.settings().layout, saved.progress)) write(*note);
    }
  });
}

void ProgressNotes::clear() {
  const Job& job = *task_.assignment.job;
  JobFolder& folder = task_.claim->folder();
  finishWith([&] {
    // Whichever job wrote there: a factor ends the exponent's tests too.
    const fs::path notes = folder.workFolder() / progressFolderName(job.exponent());
    if (std::error_code ignored; fs::exists(notes, ignored)) folder.remove(notes);
    const auto note = job.progressNote(queue_.settings().layout, {.fraction = 1});
    if (note && isProgressNote(folder.workFolder() / note->name))
      folder.remove(folder.workFolder() / note->name);
  });
}

void ProgressNotes::write(const ProgressNote& note) const {
  JobFolder& folder = task_.claim->folder();
  const fs::path file = folder.workFolder() / note.name;
  const bool hasOwnFolder = note.name.has_parent_path();
  if (std::error_code ignored; !hasOwnFolder && fs::exists(file, ignored) && !isProgressNote(file)) {
    const std::string kept = foreignKeptName(task_.assignment.job->exponent());
    folder.keep(file, kept);
    task_.log.write(fmt::format("'{}' is moved to '{}': AutoPrimeNet reads the progress under that name",
                                note.name.string(), folder.keptFolder(kept).lexically_normal().string()));
  }
  folder.write(file, {asBytes(note.text + '\n')});
  for (const fs::path& older : hasOwnFolder ? listFolder(file.parent_path()) : std::vector<fs::path>()) {
    if (older != file) folder.remove(older);
  }

  // AutoPrimeNet runs in the pool, and takes a log there that does not grow for a stall.
  const QueueSettings& settings = queue_.settings();
  if (settings.ownFolder.empty() || note.logLine.empty()) return;
  File::openToAppend(settings.folder / settings.logName)
      .write(asBytes(
          fmt::format("{} {}; on {}\n", localTimestamp(), note.logLine, printable(settings.locks.host))));
}

void ProgressNotes::finishWith(const std::function<void()>& change) {
  if (writing_.valid()) writing_.wait();
  tolerate(change);
}

void ProgressNotes::tolerate(const std::function<void()>& change) {
  try {
    change();
  } catch (const ClaimLost&) {
    // The notes are the new owner's.
  } catch (const std::runtime_error& error) {
    if (!std::exchange(warned_, true)) {
      task_.log.error(fmt::format("AutoPrimeNet may show the wrong progress: {}", error.what()));
    }
  }
}

}  // namespace gpuowl
