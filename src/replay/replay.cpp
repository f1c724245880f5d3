#include "replay/replay.h"

#include <fmt/format.h>

#include <array>
#include <random>

#include "base/files.h"
#include "engine/lengths.h"
#include "replay/report.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// A replay in one number type says nothing of another, so each that is asked for has its own results.
std::string replayFolderName(const TestRecord& record, std::optional<NumberType> type) {
  return fmt::format("{}-{}{}{}", record.exponent, record.kind == TestKind::prp ? "prp" : "ll",
                     type ? "-" : "", type ? nameOf(*type) : "");
}

// A line that gains its result meanwhile does no harm: the queue drops it by its ID.
void addLines(const std::vector<StretchJob>& jobs, const QueueSettings& queue, const Log& log,
              const std::stop_token& stop) {
  const FileLock::Set lock =
      FileLock::take({queue.queueFile()}, log, queue.locks, stop, [&](const fs::path& path) {
        log.write(fmt::format("waiting for '{}'", path.string()));
        return true;
      });
  std::string text = QueueFile::peek(queue.queueFile());
  for (const StretchJob& job : jobs) {
    if (text.find(job.line()) == std::string::npos) text = joinLines(text, job.line() + '\n');
  }
  replaceFile(queue.queueFile(), {asBytes(text)});
}

}  // namespace

Replay::Replay(const fs::path& keptFolder, const QueueSettings& site, JobSettings settings)
    : test_(keptFolder),
      settings_(std::move(settings)),
      queue_{.folder = site.folder / "replay" / replayFolderName(test_.record, settings_.engine.type),
             .reporter = site.reporter,
             .pooled = site.pooled,
             .locks = site.locks,
             .awaitOthers = true} {
  if (const auto setting = settings_.unsafeSetting())
    throw InputError(fmt::format("{} is refused for a replay", *setting));
  if (settings_.shift)
    throw InputError("-shift is refused for a replay, which draws a new one for each stretch");
  requireUsable(test_.record.exponent, settings_.engine.length, settings_.engine.type);
}

Ending Replay::run(const std::vector<Worker>& workers, const Log& log, const std::stop_token& stop) {
  const StretchKind kind(test_);
  const std::array<const WorkKind*, 1> kinds = {&kind};
  ReplayReport report(test_, queue_.resultsFile());
  log.write(fmt::format("replaying {} in '{}', with {} stretches to do", test_.name(),
                        queue_.folder.lexically_normal().string(), report.wanted.size()));
  Effort effort{test_.record.exponent};
  for (const StretchJob& job : report.wanted) effort.squarings += job.effort().squarings;
  workers.front().admit(effort);

  createFolders(queue_.folder);
  Ending worst = Ending::clean;
  std::set<std::string> tried;
  const auto isNew = [&](const StretchJob& job) { return tried.insert(job.id()).second; };
  while (!stop.stop_requested() && std::ranges::count_if(report.wanted, isNew) != 0) {
    worst = guarded(log, [&] {
      addLines(report.wanted, queue_, log, stop);
      WorkQueue queue(queue_, settings_, kinds, log, stop);
      queue.requireUsableResults();
      return runQueue(queue, workers, log, stop);
    });
    report = ReplayReport(test_, queue_.resultsFile());
  }

  workLeft_ = !report.wanted.empty();
  std::string text;
  for (const std::string& line : report.lines) {
    log.writeUnstamped(line);
    text += printable(line) + '\n';
  }
  replaceFile(queue_.folder / "report.txt", {asBytes(text)}, fmt::format(".{:08x}", std::random_device()()));
  // A device that failed leaves no doubt about what others have finished.
  return workLeft_ && worst != Ending::clean ? worst : report.ending;
}

}  // namespace gpuowl
