#include "cli/status.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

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
};

void addUndoneLines(std::vector<StatusEntry>& entries, UndoneNotes& notes, const QueueSettings& queue,
                    Kinds kinds) {
  const std::string text = QueueFile::peek(queue.queueFile());
  for (const WorkLine& line : parseWorktodo(text, kinds)) {
    if (!line.assignment) {
      if (!line.foreign) entries.push_back({excerpt(line.text.content), "undone", line.problem});
    } else if (const auto note = notes.extract(line.assignment->job->name())) {
      entries.push_back({note.key(), "undone", note.mapped(), line.assignment->job->exponent()});
    }
  }
}

std::vector<StatusEntry> statusOf(const QueueSettings& queue, Kinds kinds) {
  UndoneNotes notes = readUndoneNotes(queue.queueFile());
  std::vector<StatusEntry> entries;
  for (const SavedJob& saved : savedJobs(queue.folder, kinds)) {
    const auto note = notes.extract(saved.name());
    const std::string_view state = !saved.job       ? "damaged"
                                   : saved.running  ? "running"
                                   : note           ? "undone"
                                   : saved.finished ? "finished"
                                                    : "stopped";
    const std::string problem = state == "undone" ? note.mapped() : saved.problem;
    entries.push_back({saved.name(), state, problem,
                       toNumber<u32>(saved.folderName.substr(0, saved.folderName.find('-'))), saved});
  }
  try {
    addUndoneLines(entries, notes, queue, kinds);
  } catch (const std::runtime_error& error) {
    entries.push_back({queue.queueName.string(), "undone", error.what()});
  }
  return entries;
}

}  // namespace

std::string statusText(const QueueSettings& queue, Kinds kinds) {
  std::string text;
  for (const StatusEntry& entry : statusOf(queue, kinds)) {
    std::string line = fmt::format("{}: {}", entry.name, entry.state);
    if (entry.saved && entry.saved->job) {
      line += fmt::format(", {}; {}; saved {} UTC", progressText(entry.saved->progress),
                          entry.saved->detailText, utcText(entry.saved->savedAt));
    }
    text += printable(entry.problem.empty() ? line : line + "; " + entry.problem) + '\n';
  }
  return text.empty() ? "no unfinished work\n" : text;
}

std::string statusJson(const QueueSettings& queue, Kinds kinds) {
  Json list = Json::array();
  for (const StatusEntry& entry : statusOf(queue, kinds)) {
    Json& json = list.emplace_back();
    if (entry.exponent) json["exponent"] = *entry.exponent;
    if (entry.saved) json["worktype"] = entry.saved->kind;
    json["name"] = entry.name;
    json["state"] = entry.state;
    if (!entry.problem.empty()) json["problem"] = entry.problem;
    if (!entry.saved || !entry.saved->job) continue;
    json["fraction"] = entry.saved->progress.fraction;
    json["seconds-left"] = entry.saved->progress.secondsLeft;
    json["saved"] = utcText(entry.saved->savedAt);
    if (!entry.saved->detailJson.empty()) json.update(Json::parse(entry.saved->detailJson));
  }
  return list.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gpuowl
