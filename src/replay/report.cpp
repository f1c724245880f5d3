#include "replay/report.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "run/evidence.h"

namespace gpuowl {

namespace {

enum class Standing { match, mismatch, missing, open };

struct Judgement {
  Standing standing;
  std::string text;
  u32 nextRun = 0;
};

std::string textOf(const Json& result, const char* key) {
  const Json value = result.value(key, Json(""));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string describeRun(const Json& result) {
  std::string text = fmt::format("res64 {}, start shift {}, {}", textOf(result, "res64"),
                                 textOf(result, "start-shift"), textOf(result, "transform"));
  for (const char* const key : {"computer", "device"}) {
    if (result.contains(key)) text += ", " + textOf(result, key);
  }
  return text;
}

Judgement judgeStretch(const KeptTest& test, const KeptStretch& stretch, RecordedResults& results) {
  if (!stretch.missing.empty()) return {Standing::missing, "MISSING " + stretch.missing};
  std::set<std::string> ends;
  for (u32 run = 1; run <= mostStretchRuns; ++run) {
    const StretchJob job(test, stretch, run);
    const std::optional<Json> result = results.answerTo(job, job.id());
    if (!result)
      return {Standing::open, run == 1 ? "not replayed yet" : "did not match, and is to be run again", run};
    const std::string end = textOf(*result, "to-sha3-256");
    if (end == stretch.to.sha3) {
      return {Standing::match, fmt::format("match{}; {}", run == 1 ? "" : fmt::format(" in run {}", run),
                                           describeRun(*result))};
    }
    if (!ends.insert(end).second) {
      return {Standing::mismatch, fmt::format("MISMATCH: two runs agree, but not with '{}'; {}",
                                              stretch.to.file.filename().string(), describeRun(*result))};
    }
  }
  return {Standing::mismatch, "MISMATCH: no two runs agree, so the replay's own hardware is in doubt"};
}

}  // namespace

ReplayReport::ReplayReport(const KeptTest& test, const std::filesystem::path& resultsFile) {
  RecordedResults results({resultsFile});
  lines.push_back(fmt::format("Replay of {}, which ran with start shift {} in {}", test.name(),
                              test.record.startShift, transformText(test.record.history.last)));
  std::map<Standing, u32> counts;
  u32 total = 0;
  for (const KeptStretch& stretch : test.stretches) {
    const Judgement judgement = judgeStretch(test, stretch, results);
    const std::string numbers = stretch.count == 1
                                    ? fmt::format("stretch {}", total + 1)
                                    : fmt::format("stretches {} to {}", total + 1, total + stretch.count);
    lines.push_back(fmt::format("  {}, iterations {} to {}: {}", numbers, stretch.from.iteration,
                                stretch.to.iteration, judgement.text));
    if (judgement.standing == Standing::open) wanted.emplace_back(test, stretch, judgement.nextRun);
    counts[judgement.standing] += stretch.count;
    total += stretch.count;
  }
  for (const std::string& fault : test.faults) lines.push_back("  FAULT: " + fault);

  if (counts[Standing::match] == total && test.faults.empty()) {
    lines.push_back(
        fmt::format("Stretches: {}, all match from the starting value on: {}", total, test.verdict));
    return;
  }
  const bool failed = counts[Standing::mismatch] != 0 || !test.faults.empty();
  ending = failed ? Ending::failed : Ending::incomplete;
  lines.push_back(
      fmt::format("Stretches: {}, of which {} match, {} differ, {} are missing and {} are not done: {}",
                  total, counts[Standing::match], counts[Standing::mismatch], counts[Standing::missing],
                  counts[Standing::open], failed ? "the replay FAILED" : "the replay is INCOMPLETE"));
}

}  // namespace gpuowl
