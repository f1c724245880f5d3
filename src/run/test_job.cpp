#include "run/test_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/lengths.h"
#include "run/known_factors.h"
#include "run/progress_log.h"
#include "store/foreign_save.h"

namespace gpuowl {

std::string TestJob::name() const {
  std::string text = fmt::format("{} {}", kindName(identity_.kind), exponent());
  for (const mpz_class& factor : identity_.factors) text += '/' + factor.get_str();
  if (identity_.residueType != 0) text += fmt::format(" of residue type {}", identity_.residueType);
  return text;
}

void TestJob::requireRunnable(const JobSettings& settings) const {
  requireUsable(exponent(), settings.engine.length, settings.engine.type);
  requireTrueFactors(exponent(), identity_.factors);
  if (settings.shift && *settings.shift >= exponent()) {
    throw InputError(fmt::format("-shift {} must be below the exponent {}", *settings.shift, exponent()));
  }
  for (const Injection& injection : settings.injections) {
    if (injection.iteration == 0 || injection.iteration > identity_.total) {
      throw InputError(fmt::format("-inject names iteration {}, but this test runs from 1 to {}",
                                   injection.iteration, identity_.total));
    }
  }
}

bool TestJob::isAnsweredBy(const Json& result) const {
  const Json reported = result.value("known-factors", Json::array());
  const Json own = decimalTexts(identity_.factors);
  return result.value("worktype", Json()) == workType() &&
         std::is_permutation(own.begin(), own.end(), reported.begin(), reported.end());
}

// The headers of PRPLL's and gpuowl 7's saves, with zeros for what AutoPrimeNet does not use.
std::optional<ProgressNote> TestJob::progressNote(Layout layout, const TaskProgress& progress) const {
  const auto iteration = static_cast<u32>(std::llround(progress.fraction * identity_.total));
  const double seconds = progress.wholeSeconds() * progress.fraction;
  // AutoPrimeNet divides by the iteration, and would fetch all the work it may for a time of 0.
  if (iteration == 0 || !(seconds > 0) || (layout != Layout::gpuowl && layout != Layout::prpll))
    return std::nullopt;

  const bool isLucasLehmer = identity_.kind == TestKind::lucasLehmer;
  std::string text;
  if (layout == Layout::prpll) {
    text = fmt::format("OWL {} 13 N=1*2^{}-1 k={}{} time={:.6f}", isLucasLehmer ? "LL" : "PRP", exponent(),
                       iteration, isLucasLehmer ? "" : " block=0 res64=0000000000000000 err=0", seconds);
  } else {
    text = isLucasLehmer ? fmt::format("OWL LL 1 E={} k={} CRC=0", exponent(), iteration)
                         : fmt::format("OWL PRP 12 {} {} 0 0000000000000000 0 0", exponent(), iteration);
  }
  const std::string name = fmt::format("{}-{:09}.{}", exponent(), iteration, isLucasLehmer ? "ll" : "prp");
  return ProgressNote{std::filesystem::path(progressFolderName(exponent())) / name, text,
                      fmt::format("{} {} {} {:.2f}% {:.0f} us/it", exponent(), isLucasLehmer ? "LL" : "OK",
                                  iteration, 100 * progress.fraction, 1e6 * seconds / iteration)};
}

std::vector<std::filesystem::path> TestJob::foreignSaves(const std::filesystem::path& workFolder) const {
  return findForeignSaves(workFolder, exponent(), identity_.kind);
}

std::vector<SavedJob> TestWorkKind::saved(const std::filesystem::path& jobFolder) const {
  std::vector<SavedJob> jobs;
  for (const TestSeries& series : listTestSeries(jobFolder, kind_)) {
    if (!series.header) {
      jobs.push_back({.problem = series.problem});
      continue;
    }
    const TestRecord& record = series.header->record;
    const u32 iteration = series.header->current.iteration;
    const double microseconds = static_cast<double>(record.nanosecondsPerIteration) / 1000;
    const ErrorCounts& errors = record.history.errors;
    Json details = {
        {"iteration", iteration}, {"iterations", record.total}, {"us-per-iteration", microseconds}};
    for (const auto& [name, count] : errors.named()) details["errors"][name] = count;
    details["errors"]["Stall"] = errors.stall;
    if (!record.factors.empty()) details["known-factors"] = decimalTexts(record.factors);
    jobs.push_back(
        {.job = job({kind_, record.exponent, record.total, record.factors, series.name, record.residueType}),
         .id = record.id,
         .finished = record.finished,
         .progress = progressAt(record, iteration),
         .savedAt = record.savedAt,
         .detailText = fmt::format("iteration {} of {}, {:.1f} us/it, errors {}", iteration, record.total,
                                   microseconds, errors.total()),
         .detailJson = details.dump()});
  }
  return jobs;
}

}  // namespace gpuowl
