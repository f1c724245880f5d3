#include "jobs/rig.h"

#include <nlohmann/json.hpp>

#include "jobs/kinds.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/prp/prp_kind.h"
#include "run/test_job.h"
#include "support/test_device.h"

namespace gpuowl {

namespace {

std::optional<Checkpoint> newestOf(const Rig& rig) {
  const auto* const test = dynamic_cast<const TestJob*>(rig.job.get());
  if (test == nullptr) return std::nullopt;
  const std::vector<TestSeries> all = listTestSeries(rig.testFolder(), test->identity().kind);
  return all.empty() ? std::nullopt : all.back().header;
}

Answer answerOf(const Outcome& outcome, const std::optional<Checkpoint>& finished) {
  const Json json = Json::parse(outcome.result->findings);
  const Json proof = json.value("proof", Json::object());
  return {.result = *outcome.result,
          .mismatch = outcome.mismatch,
          .prime = json.value("status", "") == "P",
          .res64 = std::stoull(json.value("res64", "0"), nullptr, 16),
          .shift = json.value("shift-count", 0U),
          .fftLength = json.value("fft-length", 0U),
          .errors = finished ? finished->record.history.errors : ErrorCounts(),
          .proofPower = proof.value("power", 0U),
          .proofMd5 = proof.value("md5", "")};
}

}  // namespace

std::string Answer::operator[](const std::string& key) const {
  const Json value = Json::parse(result.findings).value(key, Json(""));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Rig::Rig(JobPointer asked) : job(std::move(asked)) {
  // As for the exponents of real work, which GMP cannot repeat.
  settings.of<LucasLehmerSettings>().replayLimit = 0;
}

Rig::Rig(TestKind kind, u32 exponent)
    : Rig(kind == TestKind::prp ? prpJob(exponent) : lucasLehmerJob(exponent)) {}

Workbench Rig::bench() {
  return {.backend = [this](EngineChoice, u32 lane) -> Backend& {
            return lane == 1 && twinBackend != nullptr ? *twinBackend : *backend;
          },
          .device = testDevice,
          .stopRequested = [this] { return stopRequested(); },
          .releaseDevice = [this] { releaseDevice(); }};
}

std::optional<Answer> Rig::run(bool retire) {
  requireRunnable({job, id}, settings);
  JobFolder claimed(folder.path(), job->folderName());
  const std::unique_ptr<Task> task = job->open({claimed, settings, log, id});
  const Outcome outcome = task->run(bench());
  if (!outcome.result) return std::nullopt;
  Answer answer = answerOf(outcome, newestOf(*this));
  if (retire) task->retire({});
  return answer;
}

std::vector<SavedJob> Rig::saved() const { return savedJobs(folder.path(), allKinds()); }

Checkpoint Rig::newest() const { return newestOf(*this).value(); }

}  // namespace gpuowl
