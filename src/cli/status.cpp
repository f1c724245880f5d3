#include "cli/status.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/progress_bar.h"

namespace gpuowl {

namespace {

using Json = nlohmann::ordered_json;

std::string_view stateOf(const TaskSummary& summary) {
  return summary.running ? "running" : summary.finished ? "finished" : "stopped";
}

std::string savedAtOf(const TaskSummary& summary) {
  return utcText(std::visit([](const auto& details) { return details.savedAt; }, summary.details));
}

std::string detailText(const TestSummary& test) {
  return fmt::format("iteration {} of {}, {:.1f} us/it, errors {}", test.progress.iteration,
                     test.progress.total, 1e6 * test.progress.secondsPerIteration, test.errors.total());
}

std::string detailText(const FactorSummary& search) {
  return fmt::format("at 2^{}, {:.1f} GHz-days a day, factors {}", search.progress.bits,
                     search.progress.ghzDaysPerDay, search.factors.size());
}

void addDetails(Json& json, const TestSummary& test) {
  json["iteration"] = test.progress.iteration;
  json["iterations"] = test.progress.total;
  json["us-per-iteration"] = 1e6 * test.progress.secondsPerIteration;
  for (const auto& [name, count] : namedErrors(test.errors)) json["errors"][name] = count;
  if (!test.job.factors.empty()) json["known-factors"] = decimalTexts(test.job.factors);
}

void addDetails(Json& json, const FactorSummary& search) {
  json["bitlo"] = search.job.lowBits;
  json["bithi"] = search.job.highBits;
  json["ghz-days-per-day"] = search.progress.ghzDaysPerDay;
  json["factors"] = decimalTexts(search.factors);
}

}  // namespace

std::string statusText(const std::vector<TaskSummary>& summaries) {
  std::string text;
  for (const TaskSummary& summary : summaries) {
    const std::string details =
        std::visit([](const auto& each) { return detailText(each); }, summary.details);
    text += fmt::format("{}: {}, {}; {}; saved {} UTC\n", describe(summary.work), stateOf(summary),
                        progressText(summary.progress), details, savedAtOf(summary));
  }
  return summaries.empty() ? "no unfinished work\n" : text;
}

std::string statusJson(const std::vector<TaskSummary>& summaries) {
  Json list = Json::array();
  for (const TaskSummary& summary : summaries) {
    Json& json = list.emplace_back();
    json["exponent"] = exponentOf(summary.work);
    json["worktype"] = kindOf(summary.work);
    json["state"] = stateOf(summary);
    json["fraction"] = summary.progress.fraction;
    json["seconds-left"] = summary.progress.secondsLeft;
    json["saved"] = savedAtOf(summary);
    std::visit([&](const auto& details) { addDetails(json, details); }, summary.details);
  }
  return list.dump() + '\n';
}

}  // namespace gpuowl
