#include "jobs/prp/prp_kind.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "jobs/prp/proof.h"
#include "jobs/prp/proof_points.h"
#include "jobs/prp/prp_import.h"
#include "jobs/prp/prp_verdict.h"
#include "run/gerbicz.h"
#include "run/known_factors.h"
#include "run/test_task.h"
#include "work/text.h"

namespace gpuowl {

namespace {

u32 residueTypeFor(const std::vector<mpz_class>& factors) { return factors.empty() ? 1 : 5; }

class PrpLoop : public GerbiczLoop {
 public:
  PrpLoop(const LoopParts& parts, ProofPoints& points) : GerbiczLoop(parts), points_(points) {}

 private:
  std::string_view progressTag(bool failed) const override { return failed ? "EE" : "OK"; }
  u32 nextLandmark(u32 iteration) const override { return points_.nextAfter(iteration).value_or(UINT32_MAX); }

  void onGood(bool atLandmark) override {
    if (!atLandmark) return;
    writeInBackground(
        [points = &points_, state = checkpoint().current] { points->save(state.iteration, *state.residue); });
  }

  ProofPoints& points_;
};

class PrpTask : public TestTask {
 public:
  PrpTask(const TestJob& job, const TaskSite& site) : TestTask(job, site, Residue(job.exponent(), prpBase)) {}

 private:
  std::filesystem::path pointFolder() const { return files().ownPath("points"); }
  std::filesystem::path stagedProof() const { return files().ownPath("staged-proof"); }

  bool compute(const LoopParts& parts) override {
    Checkpoint& checkpoint = parts.checkpoint;
    TestRecord& record = checkpoint.record;
    if (record.choices.twin == TwinMode::always || record.choices.twin == TwinMode::mixed) {
      parts.log.write(fmt::format("{} needs no twin: its own checks catch every fault", record.exponent));
    }
    const u32 first = checkpoint.current.iteration;
    ProofPoints points(site().folder, pointFolder(), record.exponent, record.choices.proofPower, first,
                       parts.log);
    const mpz_class product = factorProduct(record.factors);
    BackgroundTask<Residue> target([exponent = record.exponent, product](const std::stop_token& abandoned) {
      return cofactorTarget(exponent, product, abandoned);
    });
    if (!PrpLoop(parts, points).run()) return false;

    record.savedAt = secondsSince1970();
    const bool saved =
        first == record.total || (points.power() == 0 && target.ready()) || files().trySave(checkpoint);
    if (!target.wait(parts.engine.bench().stopRequested)) return false;
    const Residue& last = *checkpoint.current.residue;
    record.prime = isProbablePrime(fermatResidue(last), target.take(), product);
    try {
      const std::optional<StagedProof> proof =
          stageProof(points, last, stagedProof(), parts.engine, parts.log, record.factors);
      if (!proof) return false;
      record.proofPower = proof->power;
      record.proofMd5 = proof->md5;
    } catch (const FileError& error) {
      // With the last state on the disk, a later run can try again. Without it, the answer would be lost.
      if (saved) throw;
      parts.log.error(fmt::format("M{} will have no proof: {}", record.exponent, error.what()));
    }
    return true;
  }

  // The finished checkpoint holds the proof's md5 before anyone can see the proof, so there is only ever one.
  TestAnswer answer(const Checkpoint& finished) override {
    const TestRecord& record = finished.record;
    const Residue fermat = fermatResidue(*finished.current.residue);
    std::vector<u8> lowBytes = fermat.bytes();
    lowBytes.resize(2048 / 8);
    std::ranges::reverse(lowBytes);

    Json keys = {{"res64", fmt::format("{:016x}", fermat.res64())},
                 {"residue-type", residueTypeFor(record.factors)},
                 {"res2048", hexOf(lowBytes)}};
    if (!record.factors.empty()) keys["known-factors"] = decimalTexts(record.factors);
    keys["errors"]["gerbicz"] = 0;
    if (record.proofPower != 0) {
      publishProof(site().folder, stagedProof(), record.exponent, {record.proofPower, record.proofMd5},
                   site().log);
      keys["proof"] = {
          {"version", 2}, {"power", record.proofPower}, {"hashsize", 64}, {"md5", record.proofMd5}};
    }
    // A bare P is kept for a proven prime, and N/A keeps AutoPrimeNet from registering the test that proves
    // it.
    return {.keys = keys.dump(),
            .verdict = fmt::format(" PRP-3 {}{}, 0x{:016x}", record.factors.empty() ? "" : "cofactor ",
                                   record.prime ? "probable prime" : "composite", fermat.res64()),
            .res64 = fermat.res64(),
            .nextLine =
                record.prime && record.factors.empty() ? fmt::format("Test=N/A,{}", record.exponent) : ""};
  }

  std::optional<Residue> residueOf(const ForeignSave& save, CheckedEngine& engine) override {
    Residue residue = recoverPrpResidue(save, engine);
    adoptProofPoints(site().folder, save.proofFolder, pointFolder(), save.exponent(), save.iteration);
    return residue;
  }

  void removeOwnFiles(std::span<const JobPointer> /*queued*/) override {
    site().folder.remove(pointFolder());
    site().folder.remove(stagedProof());
  }
};

class PrpJob : public TestJob {
 public:
  using TestJob::TestJob;

  std::string_view workType() const override { return "PRP-3"; }
  bool settledByFactor() const override { return identity().factors.empty(); }
  std::unique_ptr<Task> open(const TaskSite& site) const override {
    return std::make_unique<PrpTask>(*this, site);
  }

  void requireRunnable(const JobSettings& settings) const override {
    TestJob::requireRunnable(settings);
    if (exponent() == 2) throw InputError("2^2-1 is 3, the base of the PRP test itself; use -ll 2");
  }
};

class PrpKind : public TestWorkKind {
 public:
  PrpKind() : TestWorkKind(TestKind::prp) {}

  std::vector<std::string_view> keywords() const override { return {"PRP", "PRPDC"}; }
  JobPointer job(TestIdentity identity) const override {
    return std::make_shared<PrpJob>(std::move(identity));
  }

  Assignment parse(const LineFields& line) const override {
    const size_t count = line.fields.size();
    if (count != 1) line.requireCount(4, 8, "[ID,]1,2,P,-1[,BITS,TESTS SAVED[,BASE,TYPE]][,\"FACTORS\"]");
    Assignment assignment{prpJob(count == 1 ? line.exponent(0) : line.mersenneExponent(), line.knownFactors)};
    const double trialBits = count > 4 ? line.trialBits(4) : 0;
    if (count > 5 && line.testsSaved(5) > 0) {
      assignment.wish = {
          .trialBits = trialBits, .testsSaved = line.testsSaved(5), .lineWhenDone = line.withField(5, "0")};
    }
    // 0 stands for the default in both. Without factors, type 5 is type 1.
    const u32 base = count > 6 ? parseWholeNumber(line.fields[6], "the base") : 0;
    const u32 type = count > 7 ? parseWholeNumber(line.fields[7], "the residue type") : 0;
    if (base != 0 && base != 3) throw InputError(fmt::format("base {} is not supported, only base 3", base));
    if (type != 0 && type != 5 && type != residueTypeFor(line.knownFactors)) {
      throw InputError(fmt::format("residue type {} is not supported {} known factors, only type {}", type,
                                   line.knownFactors.empty() ? "without" : "with",
                                   residueTypeFor(line.knownFactors)));
    }
    return assignment;
  }
};

}  // namespace

const WorkKind& prpKind() {
  static const PrpKind kind;
  return kind;
}

JobPointer prpJob(u32 exponent, std::vector<mpz_class> factors) {
  return std::make_shared<PrpJob>(TestIdentity{TestKind::prp, exponent, exponent, std::move(factors)});
}

}  // namespace gpuowl
