#include "work/task.h"

#include <algorithm>

#include "work/station.h"

namespace gpuowl {

namespace {

TaskProgress inCommonTerms(const Progress& progress) {
  return {progress.total == 0 ? 1 : static_cast<double>(progress.iteration) / progress.total,
          (progress.total - std::min(progress.iteration, progress.total)) * progress.secondsPerIteration};
}

TaskProgress inCommonTerms(const FactorProgress& progress) {
  return {progress.fraction, progress.secondsLeft};
}

}  // namespace

void requireRunnable(const Work& work, const TaskSettings& settings) {
  if (const Job* const job = std::get_if<Job>(&work)) {
    requireRunnable(*job, settings.test);
  } else {
    requireRunnable(std::get<FactorJob>(work));
  }
}

Task::Task(Assignment assignment, const TaskSettings& settings, Log log, std::unique_ptr<FileLock> claim)
    : assignment_(std::move(assignment)),
      engine_(settings.test.engine),
      log_(std::move(log)),
      claim_(std::move(claim)) {
  if (const Job* const job = std::get_if<Job>(&assignment_.work)) {
    test_ = std::make_unique<PrimalityTest>(*job, settings.test, log_);
  } else {
    search_ = std::make_unique<FactorSearch>(std::get<FactorJob>(assignment_.work), settings.factoring, log_);
  }
  // Asked only now that the work is locked: until then its last holder could still have finished it.
  wasFinished_ = std::ranges::any_of(summariseTasks(settings.test.folder), [&](const TaskSummary& summary) {
    return summary.finished && sameWork(summary.work, assignment_.work);
  });
}

std::optional<Result> Task::run(const TaskHooks& hooks) {
  const auto stopRequested = [&] { return hooks.stopRequested() || (claim_ && claim_->lost()); };
  const auto progress = [&](const auto& value) { hooks.progress(inCommonTerms(value)); };
  if (search_) return search_->run({hooks.station.device(), stopRequested, progress});

  const Job& job = std::get<Job>(assignment_.work);
  const auto isFit = [&](Station* station) {
    return station == nullptr || station->requireSelfTest(job.exponent, engine_, stopRequested);
  };
  if (assignment_.firstTime && !wasFinished_ && !(isFit(&hooks.station) && isFit(hooks.twinStation))) {
    return std::nullopt;
  }
  Backend& backend = hooks.station.backendFor(job.exponent, engine_);
  Backend* const twin = hooks.twinStation ? &hooks.twinStation->backendFor(job.exponent, engine_) : nullptr;
  const std::optional<Outcome> outcome = test_->run({backend, twin, stopRequested, progress});
  if (!outcome) return std::nullopt;
  return TestResult{job, *outcome};
}

void Task::retire() { test_ ? test_->retire() : search_->retire(); }

std::vector<TaskSummary> summariseTasks(const std::filesystem::path& folder) {
  std::vector<TaskSummary> summaries;
  const auto add = [&](const auto& summary) {
    summaries.push_back(
        {summary.job, inCommonTerms(summary.progress), summary.running, summary.finished, summary});
  };
  std::ranges::for_each(summariseTests(folder), add);
  std::ranges::for_each(summariseFactorSearches(folder), add);
  return summaries;
}

}  // namespace gpuowl
