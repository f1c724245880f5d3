#include "cli/status.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/duration.h"
#include "cli/outlook.h"
#include "cli/progress_bar.h"
#include "work/undone_notes.h"

namespace gpuowl {

namespace {

struct StatusEntry {
  std::string name;
  std::string_view state;
  std::string problem{};
  std::optional<u32> exponent{};
  std::optional<SavedJob> saved{};
  double secondsLeft = 0;  // 0 if unknown
  std::optional<ImportableSave> importable{};

  bool isToDo() const { return state == "running" || state == "stopped" || state == "queued"; }
};

// Those without a save.
void addLines(std::vector<StatusEntry>& entries, UndoneNotes& notes, const std::vector<SavedJob>& saved,
              const QueueSettings& queue, Kinds kinds) {
  const TimeEstimates estimates(saved);
  std::multiset<std::string> begun;
  for (const SavedJob& each : saved) begun.insert(each.name());
  const std::string text = QueueFile::peek(queue.queueFile());
  for (const WorkLine& line : parseWorktodo(text, kinds)) {
    if (!line.assignment) {
      if (!line.foreign) entries.push_back({excerpt(line.text.content), "undone", line.problem});
    } else if (const auto note = notes.extract(line.assignment->job->name())) {
      entries.push_back({note.key(), "undone", note.mapped(), line.assignment->job->exponent()});
    } else if (const Job& job = *line.assignment->job; !begun.extract(job.name())) {
      entries.push_back({job.name(), "queued", "", job.exponent(), {}, estimates.secondsFor(job.effort())});
    }
  }
}

// A test that has a save of ours needs no other.
void addImportable(std::vector<StatusEntry>& entries, const std::vector<SavedJob>& saved,
                   const std::filesystem::path& folder) {
  for (const ImportableSave& save : importableSaves(folder)) {
    if (std::ranges::count(saved, save.job->name(), &SavedJob::name) != 0) continue;
    entries.push_back({save.job->name(),
                       save.problem.empty() ? "importable" : "not importable",
                       save.problem,
                       save.job->exponent(),
                       {},
                       0,
                       save});
  }
}

std::string totalLine(const std::vector<StatusEntry>& entries) {
  size_t count = 0;
  size_t unknown = 0;
  double seconds = 0;
  for (const StatusEntry& entry : entries) {
    if (!entry.isToDo()) continue;
    ++count;
    unknown += entry.secondsLeft > 0 ? 0 : 1;
    seconds += entry.secondsLeft;
  }
  if (count == 0) return "";
  const std::string start = fmt::format("in all: {} job{}", count, count == 1 ? "" : "s");
  if (unknown == count) return start + ", whose time is unknown until a save tells the speed\n";
  return fmt::format("{}, {} one after another{}\n", start, formatDuration(seconds),
                     unknown == 0 ? "" : fmt::format(", not counting {} whose time is unknown", unknown));
}

// Of the queues of one folder.
void addFolder(std::vector<StatusEntry>& entries, std::span<const QueueSettings> queues, Kinds kinds) {
  const std::filesystem::path& folder = queues.front().folder;
  UndoneNotes notes;
  for (const QueueSettings& queue : queues) notes.merge(readUndoneNotes(queue.queueFile()));
  const std::vector<SavedJob> allSaved = savedJobs(folder, kinds);
  for (const SavedJob& saved : allSaved) {
    const auto note = notes.extract(saved.name());
    const std::string_view state = !saved.job       ? "damaged"
                                   : saved.running  ? "running"
                                   : note           ? "undone"
                                   : saved.finished ? "finished"
                                                    : "stopped";
    const std::string problem = state == "undone" ? note.mapped() : saved.problem;
    entries.push_back({saved.name(), state, problem,
                       toNumber<u32>(saved.folderName.substr(0, saved.folderName.find('-'))), saved,
                       saved.progress.secondsLeft});
  }
  for (const QueueSettings& queue : queues) {
    try {
      addLines(entries, notes, allSaved, queue, kinds);
    } catch (const std::runtime_error& error) {
      entries.push_back({queue.queueName.string(), "undone", error.what()});
    }
  }
  try {
    addImportable(entries, allSaved, folder);
  } catch (const FileError& error) {
    entries.push_back({"other programs' saves", "not importable", error.what()});
  }
}

std::vector<StatusEntry> statusOf(const std::vector<QueueSettings>& queues, Kinds kinds) {
  std::vector<StatusEntry> entries;
  for (auto first = queues.begin(); first != queues.end();) {
    const auto end = std::find_if(first, queues.end(),
                                  [&](const QueueSettings& queue) { return queue.folder != first->folder; });
    addFolder(entries, {first, end}, kinds);
    first = end;
  }
  return entries;
}

}  // namespace

std::string statusText(const std::vector<QueueSettings>& queues, Kinds kinds) {
  const std::vector<StatusEntry> entries = statusOf(queues, kinds);
  std::string text;
  for (const StatusEntry& entry : entries) {
    std::string line = fmt::format("{}: {}", entry.name, entry.state);
    if (entry.saved && entry.saved->job) {
      line += fmt::format(", {}; {}; saved {} UTC", progressText(entry.saved->progress),
                          entry.saved->detailText, utcText(entry.saved->savedAt));
    } else if (entry.secondsLeft > 0) {
      line += ", about " + formatDuration(entry.secondsLeft);
    } else if (entry.importable && entry.problem.empty()) {
      line += "; " + entry.importable->detailText;
    }
    text += printable(entry.problem.empty() ? line : line + "; " + entry.problem) + '\n';
  }
  return text.empty() ? "no unfinished work\n" : text + totalLine(entries);
}

std::string statusJson(const std::vector<QueueSettings>& queues, Kinds kinds) {
  Json list = Json::array();
  for (const StatusEntry& entry : statusOf(queues, kinds)) {
    Json& json = list.emplace_back();
    if (entry.exponent) json["exponent"] = *entry.exponent;
    if (entry.saved) json["worktype"] = entry.saved->kind;
    json["name"] = entry.name;
    json["state"] = entry.state;
    if (!entry.problem.empty()) json["problem"] = entry.problem;
    if (entry.state == "queued") json["seconds-left"] = entry.secondsLeft;
    if (entry.importable) json["file"] = entry.importable->file.string();
    if (!entry.saved || !entry.saved->job) continue;
    json["fraction"] = entry.saved->progress.fraction;
    json["seconds-left"] = entry.saved->progress.secondsLeft;
    json["saved"] = utcText(entry.saved->savedAt);
    if (!entry.saved->detailJson.empty()) json.update(Json::parse(entry.saved->detailJson));
  }
  return list.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpuowl
