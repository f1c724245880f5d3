#include "jobs/ll/ll_kind.h"

#include <fmt/core.h>

#include <algorithm>

#include "jobs/ll/ll_loop.h"
#include "jobs/ll/lucas_lehmer.h"
#include "run/test_task.h"
#include "work/text.h"

namespace gpuowl {

namespace {

class LucasLehmerTask : public TestTask {
 public:
  LucasLehmerTask(const TestJob& job, const TaskSite& site)
      : TestTask(job, site, firstLucasLehmerTerm(job.exponent())) {}

 private:
  bool compute(const LoopParts& parts) override {
    if (!LucasLehmerLoop(parts).run()) return false;
    parts.checkpoint.record.prime = parts.checkpoint.current.residue->value() == 0;
    return true;
  }

  TestAnswer answer(const Checkpoint& finished) override {
    const u64 res64 = finished.current.residue->res64();
    return {fmt::format(R"({{"res64":"{:016x}"}})", res64),
            fmt::format("{}, 0x{:016x}", finished.record.prime ? "P" : "C", res64), res64};
  }

  // There is no state of our own to fall back on, so this one check comes before the first iteration.
  std::optional<Residue> residueOf(const ForeignSave& save, CheckedEngine& engine) override {
    BackgroundTask<std::optional<Symptom>> audit(
        [start = TestState{0, std::make_shared<const Residue>(firstLucasLehmerTerm(save.exponent()))},
         state = TestState{save.iteration, std::make_shared<const Residue>(save.data)},
         limit = site().settings.of<LucasLehmerSettings>().replayLimit](const std::stop_token& abandoned) {
          return auditLucasLehmer(start, state, limit, abandoned);
        });
    if (!audit.wait(engine.bench().stopRequested)) return std::nullopt;
    if (const std::optional<Symptom> symptom = audit.take()) {
      throw InputError(fmt::format("the {} save of iteration {} holds a wrong residue, as shown by {}",
                                   save.program, save.iteration, describe(*symptom)));
    }
    return save.data;
  }
};

class LucasLehmerJob : public TestJob {
 public:
  using TestJob::TestJob;

  std::unique_ptr<Task> open(const TaskSite& site) const override {
    return std::make_unique<LucasLehmerTask>(*this, site);
  }
  bool settledByFactor() const override { return true; }
};

// CUDALucas takes an FFT length, such as 1440K, in any place. Returns the notice about it.
std::string takeFftLength(std::vector<std::string_view>& fields) {
  const auto length = std::ranges::find_if(fields, [](std::string_view field) {
    return field.find_last_of("KkMm") + 1 == field.size() && isDecimal(field.substr(0, field.size() - 1));
  });
  if (length == fields.end()) return {};
  // In "77M,73" it stands for the exponent, and the depth of trial factoring must not take its place.
  if (length == fields.begin() && (fields.size() == 1 || fields[1].size() <= 2)) return {};
  std::string notice = ignoredTuning(*length);
  fields.erase(length);
  return notice;
}

class LucasLehmerKind : public TestWorkKind {
 public:
  LucasLehmerKind() : TestWorkKind(TestKind::lucasLehmer) {}

  std::vector<std::string_view> keywords() const override { return {"Test", "DoubleCheck"}; }
  JobPointer job(TestIdentity identity) const override {
    return std::make_shared<LucasLehmerJob>(std::move(identity));
  }

  Assignment parse(const LineFields& whole) const override {
    whole.refuseKnownFactors();
    LineFields line = whole;
    std::string notice = takeFftLength(line.fields);
    // gpuowl 6 and PRPLL also take the number as k,b,n,c.
    if (line.fields.size() >= 4 && line.fields[0] == "1") {
      line.mersenneExponent();
      line.fields.erase(line.fields.begin() + 3);
      line.fields.erase(line.fields.begin(), line.fields.begin() + 2);
    }
    line.requireCount(1, 3, "[ID,]P[,BITS,P-1 DONE]");
    Assignment assignment{.job = lucasLehmerJob(line.exponent(0)),
                          .firstTime = line.keyword == "TEST",
                          .notice = std::move(notice)};
    const double trialBits = line.fields.size() > 1 ? line.trialBits(1) : 0;
    if (line.fields.size() > 2 && parseWholeNumber(line.fields[2], "the P-1 flag", 0, 2) == 0) {
      assignment.wish = {.trialBits = trialBits,
                         .testsSaved = assignment.firstTime ? 2.0 : 1.0,
                         .lineWhenDone = line.withField(2, "1")};
    }
    return assignment;
  }
};

}  // namespace

const WorkKind& lucasLehmerKind() {
  static const LucasLehmerKind kind;
  return kind;
}

JobPointer lucasLehmerJob(u32 exponent) {
  return std::make_shared<LucasLehmerJob>(TestIdentity{TestKind::lucasLehmer, exponent, exponent - 2});
}

}  // namespace gpuowl
