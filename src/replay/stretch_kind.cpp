#include "replay/stretch_kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/lengths.h"
#include "jobs/ll/lucas_lehmer.h"
#include "opencl/device.h"
#include "run/evidence.h"
#include "run/gerbicz.h"
#include "work/results.h"
#include "work/text.h"

namespace gpuowl {

namespace {

// AutoPrimeNet must not take these lines for a test's.
constexpr std::string_view replayTag = "replay";

// It needs neither a twin nor the Jacobi check: the kept test is its twin.
class LucasLehmerStretch : public Loop {
 public:
  using Loop::Loop;

 private:
  std::unique_ptr<Method> start() override {
    return startLucasLehmer({{&checkedLane(0, false), record().startShift}}, checkpoint());
  }
  std::string_view progressTag(bool failed) const override { return failed ? "" : replayTag; }
  bool conclude(const Finding& /*last*/) override { return true; }
};

class PrpStretch : public GerbiczLoop {
 public:
  using GerbiczLoop::GerbiczLoop;

 private:
  std::string_view progressTag(bool failed) const override { return failed ? "" : replayTag; }
};

// Its checkpoints are those of the whole test at another shift, and it has finished when they reach its end.
class StretchTask : public Task {
 public:
  StretchTask(const StretchJob& job, const TaskSite& site)
      : job_(job),
        site_(site),
        files_(
            site.folder, job.test().record.kind, [](const TestSeries&) { return true; }, site.log) {}

  Outcome run(const Workbench& bench) override {
    std::optional<Checkpoint> saved = files_.load(job_.exponent());
    Checkpoint checkpoint = saved ? *std::move(saved) : fresh();
    if (!checkpoint.verified.residue) checkpoint.verified = fresh().verified;
    if (checkpoint.current.iteration < end() && !advance(checkpoint, bench)) return {};
    finished_ = checkpoint.record;
    return {resultOf(checkpoint, bench)};
  }

  void retire(std::span<const JobPointer> /*queued*/) override { files_.retire(finished_, false); }

 private:
  u32 end() const { return job_.stretch().to.iteration; }

  Checkpoint fresh() const {
    const KeptStretch& stretch = job_.stretch();
    const TestRecord& kept = job_.test().record;
    u32 shift = randomShift(kept.exponent);
    while (shift == stretch.from.record.startShift || shift == stretch.to.record.startShift) {
      shift = (shift + 1) % kept.exponent;
    }
    const TestState start = {stretch.from.iteration,
                             std::make_shared<const Residue>(job_.test().residueAt(stretch.from))};
    return {{.kind = kept.kind,
             .exponent = kept.exponent,
             .total = kept.total,
             .residueType = kept.residueType,
             .id = site_.id,
             .startShift = shift},
            start,
            start};
  }

  // Whether it reaches the end.
  bool advance(Checkpoint& checkpoint, const Workbench& bench) {
    const u32 first = checkpoint.current.iteration;
    site_.log.write(fmt::format("{} {} at iteration {}, with start shift {}", job_.name(),
                                first == job_.stretch().from.iteration ? "starts" : "resumes", first,
                                checkpoint.record.startShift));
    if (!limit_) limit_ = endOfRun(checkpoint, end(), site_.settings);
    CheckedEngine engine(bench, job_.exponent(), site_.settings.engine, checkpoint.record.history, site_.log);
    const LoopParts parts = {checkpoint, engine, files_, site_.settings, site_.log, *limit_};
    const bool isPrp = checkpoint.record.kind == TestKind::prp;
    if (isPrp ? PrpStretch(parts).run() : LucasLehmerStretch(parts).run()) {
      checkpoint.record.savedAt = secondsSince1970();
      files_.trySave(checkpoint);
    }
    return checkpoint.current.iteration == end();
  }

  Result resultOf(const Checkpoint& checkpoint, const Workbench& bench) const {
    const TestRecord& record = checkpoint.record;
    const Residue& residue = *checkpoint.current.residue;
    const std::string sha3 = residueSha3(residue);
    Json json = {{"exponent", record.exponent},
                 {"worktype", "Replay"},
                 {"from", job_.stretch().from.iteration},
                 {"to", end()},
                 {"from-sha3-256", job_.stretch().from.sha3},
                 {"to-sha3-256", sha3},
                 {"res64", fmt::format("{:016x}", residue.res64())},
                 {"start-shift", record.startShift},
                 {"transform", transformText(record.history.last)},
                 {"errors", record.history.errors.total()},
                 {"timestamp", utcText(record.savedAt)}};
    if (record.history.last.length != 0) json["device"] = bench.device().description();
    return {.findings = json.dump(-1, ' ', false, Json::error_handler_t::replace),
            .verdict = fmt::format("{} {} the kept checkpoint", job_.name(),
                                   sha3 == job_.stretch().to.sha3 ? "ends at" : "does not end at")};
  }

  StretchJob job_;
  TaskSite site_;
  TestFiles files_;
  std::optional<u32> limit_;  // the iteration at which this process stops, whatever the pauses
  TestRecord finished_;
};

}  // namespace

std::string StretchJob::id() const {
  const std::string identity = fmt::format("{} {}", name(), stretch_.from.sha3);
  return upperCase(hexOf(sha3Of({asBytes(identity)})).substr(0, 32));
}

std::string StretchJob::line() const { return fmt::format("Replay={},{}", id(), folderName()); }

std::string StretchJob::name() const {
  return fmt::format("{} from {} to {}{}", test_.name(), stretch_.from.iteration, stretch_.to.iteration,
                     run_ == 1 ? "" : fmt::format(", run {}", run_));
}

std::string StretchJob::folderName() const {
  return fmt::format("{}-{}-{}", exponent(), stretch_.from.iteration, id().substr(0, 16));
}

Effort StretchJob::effort() const {
  return {exponent(), static_cast<double>(stretch_.to.iteration - stretch_.from.iteration)};
}

void StretchJob::requireRunnable(const JobSettings& settings) const {
  requireUsable(exponent(), settings.engine.length, settings.engine.type);
}

bool StretchJob::isAnsweredBy(const Json& result) const {
  return result.value("from-sha3-256", Json()) == stretch_.from.sha3 &&
         result.value("to-sha3-256", Json()).is_string();
}

std::unique_ptr<Task> StretchJob::open(const TaskSite& site) const {
  return std::make_unique<StretchTask>(*this, site);
}

StretchKind::StretchKind(const KeptTest& test) {
  for (const KeptStretch& stretch : test.stretches) {
    for (u32 run = 1; run <= mostStretchRuns && stretch.missing.empty(); ++run) {
      const auto job = std::make_shared<const StretchJob>(test, stretch, run);
      jobs_[job->folderName()] = job;
    }
  }
}

Assignment StretchKind::parse(const LineFields& line) const {
  line.requireCount(1, 1, "ID,STRETCH");
  const auto found = jobs_.find(line.fields[0]);
  if (found == jobs_.end()) throw ForeignLine("its checkpoints are not among those given");
  return {found->second};
}

std::vector<SavedJob> StretchKind::saved(const std::filesystem::path& jobFolder) const {
  const auto found = jobs_.find(jobFolder.filename().string());
  if (found == jobs_.end()) return {};
  const StretchJob& job = *found->second;
  for (const TestSeries& series : listTestSeries(jobFolder, job.test().record.kind)) {
    if (!series.header) continue;
    const bool finished = series.header->current.iteration == job.stretch().to.iteration;
    return {{.job = found->second, .id = job.id(), .finished = finished}};
  }
  return {};
}

}  // namespace gpuowl
