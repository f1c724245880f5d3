#include "primality/primality_test.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/hash.h"
#include "primality/driver.h"
#include "primality/origin.h"
#include "primality/proof.h"
#include "primality/proof_points.h"
#include "primality/prp_verdict.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::chrono::sys_seconds timeOfSave(const TestRecord& record) {
  return std::chrono::sys_seconds(std::chrono::seconds(record.savedAt));
}

std::string hexFromTop(std::vector<u8> littleEndian) {
  std::ranges::reverse(littleEndian);
  return hexOf(littleEndian);
}

Outcome outcomeOf(const Checkpoint& finished) {
  const TestRecord& record = finished.record;
  const Residue& last = *finished.current.residue;
  Outcome outcome = {.prime = record.prime,
                     .res64 = last.res64(),
                     .shift = shiftAfter(record.startShift, record.total, record.exponent),
                     .fftLength = record.fftLength,
                     .errors = record.errors,
                     .finishedAt = timeOfSave(record),
                     .proofPower = record.proofPower,
                     .proofMd5 = record.proofMd5};
  if (record.kind == TestKind::prp) {
    const Residue fermat = fermatResidue(last);
    std::vector<u8> lowBytes = fermat.bytes();
    lowBytes.resize(2048 / 8);
    outcome.res64 = fermat.res64();
    outcome.res2048 = hexFromTop(std::move(lowBytes));
    outcome.residueType = record.factors.empty() ? 1 : 5;
  } else if (record.kind == TestKind::cert) {
    const Sha3Digest digest = sha3Of({last.bytes()});
    outcome.certHash = hexFromTop({digest.begin(), digest.end()});
  }
  return outcome;
}

}  // namespace

class PrimalityTest::Parts {
 public:
  Parts(Job job, TestSettings settings, const Log& log)
      : job_(std::move(job)),
        settings_(std::move(settings)),
        log_(log),
        folder_(settings_.folder, job_.exponent, job_.kind, settings_.checkpointsKept, log) {}

  std::optional<Outcome> run(const TestHooks& hooks) {
    const std::optional<Checkpoint> finished = finish(hooks);
    if (!finished) return std::nullopt;
    // The finished checkpoint holds the proof's md5 before anyone can see the proof, so there is only ever
    // one.
    if (finished->record.proofPower != 0) {
      publishProof(stagedProof(), settings_.folder, job_.exponent, finished->record.proofPower, log_);
    }

    Outcome outcome = outcomeOf(*finished);
    if (settings_.expected) {
      outcome.matchesExpected = outcome.res64 == *settings_.expected;
      log_.write(fmt::format("{} {}: res64 {:016x}, expected {:016x}", job_.exponent,
                             *outcome.matchesExpected ? "MATCH" : "MISMATCH", outcome.res64,
                             *settings_.expected));
    }
    finished_ = finished->record;
    keepAll_ = settings_.keepCheckpoints || outcome.prime || !outcome.matchesExpected.value_or(true);
    return outcome;
  }

  void retire() const {
    const TestRecord& record = finished_.value();
    if (job_.kind == TestKind::cert) removePath(certFile(job_, settings_));
    if (job_.kind == TestKind::prp) {
      removePath(proofPointFolder(folder_));
      removePath(stagedProof());
    }
    if (record.imported) {
      for (const fs::path& save : findForeignSaves(settings_.folder, job_.exponent, job_.kind)) {
        folder_.keep(save, record);
      }
    }
    folder_.retire(record, keepAll_);
  }

 private:
  fs::path stagedProof() const { return folder_.path() / "staged-proof"; }

  // The finished checkpoint, which is on disk; nothing after a stop.
  std::optional<Checkpoint> finish(const TestHooks& hooks) {
    while (true) {
      std::optional<Checkpoint> checkpoint = findOrigin(job_, settings_, hooks, folder_, log_);
      if (!checkpoint || checkpoint->record.finished) return checkpoint;
      try {
        return compute(*checkpoint, hooks) ? checkpoint : std::nullopt;
      } catch (const DamagedCheckpoint& error) {
        folder_.disown(error.what());
      }
    }
  }

  bool compute(Checkpoint& checkpoint, const TestHooks& hooks) {
    TestRecord& record = checkpoint.record;
    const u32 first = checkpoint.current.iteration;
    // The Gerbicz check vouches for its result however that was computed.
    if (job_.kind == TestKind::lucasLehmer && unsafeSetting(settings_)) record.unsafe = true;
    log_.write(fmt::format("{} {} test {} iteration {} of {}, with start shift {} and {} errors so far",
                           job_.exponent, kindName(job_.kind), first == 0 ? "starts at" : "resumes at", first,
                           record.total, record.startShift, record.errors.total()));
    if (job_.kind != TestKind::lucasLehmer && settings_.twin == TwinMode::always) {
      log_.write(fmt::format("{} runs without a twin: the Gerbicz check catches every fault", job_.exponent));
    }

    std::optional<ProofPoints> points;
    std::optional<BackgroundTask<Residue>> target;
    if (job_.kind == TestKind::prp) {
      points.emplace(proofPointFolder(folder_), job_.exponent, settings_.proofPower, first, log_);
      target.emplace([exponent = job_.exponent,
                      factors = factorProduct(job_.factors)](const std::stop_token& abandoned) {
        return cofactorTarget(exponent, factors, abandoned);
      });
    }
    Driver driver(checkpoint, settings_, hooks, folder_, points ? &*points : nullptr, log_);
    if (!driver.run()) return false;

    const Residue& last = *checkpoint.current.residue;
    if (job_.kind == TestKind::prp) {
      if (first != record.total && (points->power() != 0 || !target->ready())) saveNow(checkpoint, folder_);
      if (!target->wait(hooks.stopRequested)) return false;
      record.prime = isProbablePrime(fermatResidue(last), target->take(), factorProduct(job_.factors));
      std::optional<StagedProof> proof = StagedProof();
      if (points->power() != 0) {
        proof = stageProof(*points, last, stagedProof(),
                           {hooks.backend, driver.choice(), driver.engine(), hooks.stopRequested}, log_,
                           job_.factors);
      }
      if (!proof) return false;
      record.proofPower = proof->power;
      record.proofMd5 = proof->md5;
    } else {
      record.prime = job_.kind == TestKind::lucasLehmer && last.value() == 0;
    }
    record.finished = true;
    saveNow(checkpoint, folder_);
    return true;
  }

  Job job_;
  TestSettings settings_;
  Log log_;
  CheckpointFolder folder_;
  std::optional<TestRecord> finished_;
  bool keepAll_ = false;
};

PrimalityTest::PrimalityTest(Job job, TestSettings settings, Log& log) {
  requireRunnable(job, settings);
  parts_ = std::make_unique<Parts>(std::move(job), std::move(settings), log);
}

PrimalityTest::~PrimalityTest() = default;

std::optional<Outcome> PrimalityTest::run(const TestHooks& hooks) { return parts_->run(hooks); }

void PrimalityTest::retire() { parts_->retire(); }

std::vector<TestSummary> summariseTests(const fs::path& folder) {
  std::vector<TestSummary> summaries;
  for (const SavedTest& test : listSavedTests(folder)) {
    const TestRecord& record = test.header.record;
    const Job job = {record.kind, record.exponent, record.factors,
                     record.kind == TestKind::cert ? record.total : 0};
    const Progress progress = {test.header.current.iteration, record.total,
                               static_cast<double>(record.nanosecondsPerIteration) / 1e9};
    summaries.push_back({job, progress, record.errors, timeOfSave(record), test.locked, record.finished});
  }
  return summaries;
}

}  // namespace gpuowl
