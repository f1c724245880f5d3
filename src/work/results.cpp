#include "work/results.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/version.h"
#include "work/queue_file.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Empty if there is no such file yet.
std::string readResults(const fs::path& file) {
  std::error_code ignored;
  if (fs::status(file, ignored).type() == fs::file_type::not_found) return {};
  return readTextFile(file, UINT64_MAX);
}

// Where AutoPrimeNet copies what it has sent: PRPLL's results-N.txt each have their own.
fs::path sentFileOf(fs::path file) {
  constexpr std::string_view prefix = "results-";
  const std::string stem = file.stem().string();
  const bool isNumbered = stem.starts_with(prefix) && isDecimal(stem.substr(prefix.size()));
  return file.replace_filename(isNumbered ? "results_sent-" + stem.substr(prefix.size()) + ".txt"
                                          : "results_sent.txt");
}

}  // namespace

std::string utcText(u64 secondsSince1970) {
  // A damaged file can hold any number. This is the end of the year 2999, near the most that Windows takes.
  constexpr u64 latest = 32'503'679'999;
  return fmt::format("{:%Y-%m-%d %H:%M:%S}",
                     fmt::gmtime(static_cast<std::time_t>(std::min(secondsSince1970, latest))));
}

void requireUtf8(const std::string& text) {
  try {
    static_cast<void>(Json(text).dump());
  } catch (const Json::type_error&) {
    throw InputError("the name is not in UTF-8");
  }
}

std::string resultLine(const Result& result, const std::string& id, const Reporter& reporter) {
  Json json = Json::parse(result.findings);
  json["program"] = {{"name", programName}, {"version", programVersion()}};
  if (!reporter.user.empty()) json["user"] = reporter.user;
  if (!reporter.computer.empty()) json["computer"] = reporter.computer;
  if (!id.empty()) json["aid"] = id;
  // In ASCII, it reads the same in whatever encoding a script or an editor assumes.
  return json.dump(-1, ' ', true);
}

std::string endLine(const Result& result) {
  return fmt::format("{}, {} v{}", result.verdict, programName, programVersion());
}

void appendResult(const fs::path& file, const std::string& line, FileLock& lock) {
  // An editor or a power cut may have left the last line open.
  const std::string before = readResults(file);
  appendToFile(file, (before.empty() || before.ends_with('\n') ? "" : "\n") + line + '\n',
               [&] { requireUnbroken(lock, file); });
  requireUnbroken(lock, file);
}

void fenceResults(const fs::path& file, FileLock& lock) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return;
  cancelReplacements(file);
  File reader = File::openToRead(file);
  replaceOpenFile(reader, readResults(file), freshSuffix(replacementMark),
                  [&] { requireUnbroken(lock, file); });
}

std::vector<Json> RecordedResults::linesWith(std::string_view part) {
  if (!text_) {
    std::string all;
    for (const fs::path& file : files_) {
      all += readResults(file) + '\n';
      if (std::error_code ignored; fs::is_regular_file(sentFileOf(file), ignored))
        all += readResults(sentFileOf(file)) + '\n';
    }
    text_ = std::move(all);
  }
  const std::string_view text = *text_;
  std::vector<Json> lines;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at)) {
    const size_t start = text.rfind('\n', at) + 1;
    at = text.find('\n', at);
    Json json = Json::parse(text.substr(start, at - start), nullptr, false);
    if (json.is_object()) lines.push_back(std::move(json));
  }
  return lines;
}

bool RecordedResults::answers(const Job& job, const std::string& id) { return answerTo(job, id).has_value(); }

std::optional<Json> RecordedResults::answerTo(const Job& job, const std::string& id) {
  if (id.empty()) return std::nullopt;
  for (const Json& line : linesWith(id)) {
    if (line.value("aid", Json()) == id && line.value("exponent", Json()) == job.exponent() &&
        job.isAnsweredBy(line))
      return std::make_optional(line);
  }
  return std::nullopt;
}

std::optional<std::string> RecordedResults::find(const Result& result) {
  Json findings = Json::parse(result.findings);
  // An earlier release, which counted differently, may have recorded it.
  findings.erase("error-code");
  findings.erase("errors");
  findings.erase("checksum");
  for (const Json& line : linesWith(findings.at("timestamp").get<std::string>())) {
    bool same = line.contains("known-factors") == findings.contains("known-factors");
    for (const auto& [key, value] : findings.items()) same = same && line.value(key, Json()) == value;
    const Json id = line.value("aid", Json());
    if (same) return id.is_string() ? id.get<std::string>() : "";
  }
  return std::nullopt;
}

}  // namespace gpuowl
