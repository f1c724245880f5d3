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

// As PrimeNet numbers them.
u32 residueTypeOf(const TestIdentity& identity) {
  if (identity.residueType != 0) return identity.residueType;
  return identity.factors.empty() ? 1 : 5;
}

// From a line's fields BASE,TYPE at `index`, in both of which 0 stands for the default.
u32 parseResidueType(const LineFields& line, size_t index) {
  const size_t count = line.fields.size();
  const u32 base = count > index ? parseWholeNumber(line.fields[index], "the base") : 0;
  const u32 type = count > index + 1 ? parseWholeNumber(line.fields[index + 1], "the residue type", 0, 5) : 0;
  if (base != 0 && base != 3) throw InputError(fmt::format("base {} is not supported, only base 3", base));
  if (type == 0 || type == 5) return 0;
  if (!line.knownFactors.empty()) {
    throw InputError(fmt::format("residue type {} is not supported with known factors, only type 5", type));
  }
  // Without factors, type 5 is type 1.
  return type == 1 ? 0 : type;
}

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
    // A proof vouches for the Fermat residue, and so could not be held against this result.
    if (record.residueType != 0) {
      parts.log.write(fmt::format("M{} will have no proof: a double check of residue type {} needs none",
                                  record.exponent, record.residueType));
    }
    ProofPoints points(site().folder, pointFolder(), record.exponent,
                       record.residueType == 0 ? record.choices.proofPower : 0, first, parts.log);
    const mpz_class product = factorProduct(record.factors);
    BackgroundTask<Residue> target([exponent = record.exponent, product](const std::stop_token& abandoned) {
      return cofactorTarget(exponent, product, abandoned);
    });
    if (!PrpLoop(parts, points).run()) return false;

    record.savedAt = secondsSince1970();
    const bool saved =
        first == record.total || (points.power() == 0 && target.ready()) || files().trySave(checkpoint);
    if (!target.wait(parts.engine.bench().stopRequested)) return false;
    const Residue last = finalResidue(*checkpoint.current.residue, record.total);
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
    const Residue residue = reportedResidue(*finished.current.residue, record.residueType);
    std::vector<u8> lowBytes = residue.bytes();
    lowBytes.resize(2048 / 8);
    std::ranges::reverse(lowBytes);

    Json keys = {{"res64", fmt::format("{:016x}", residue.res64())},
                 {"residue-type", residueTypeOf(identity())},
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
                                   record.prime ? "probable prime" : "composite", residue.res64()),
            .res64 = residue.res64(),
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

  bool isAnsweredBy(const Json& result) const override {
    // Prime95 calls type 1 type 5, and leaves the type out for a prime.
    Json type = result.value("residue-type", Json(1));
    if (type == 5) type = 1;
    return TestJob::isAnsweredBy(result) && type == std::max<u32>(identity().residueType, 1);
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
    // gpuowl 6 takes P[,BITS[,TESTS SAVED]] too. A small P there is more likely a k,b,n,c that is cut short.
    const bool isShort = count == 1 || (count > 1 && count < 4 && line.fields[0].size() > 3);
    if (!isShort) line.requireCount(4, 8, "[ID,]1,2,P,-1[,BITS,TESTS SAVED[,BASE,TYPE]][,\"FACTORS\"]");
    const u32 exponent = isShort ? line.exponent(0) : line.mersenneExponent();
    const size_t bits = isShort ? 1 : 4;
    const size_t saved = bits + 1;
    const double trialBits = count > bits ? line.trialBits(bits) : 0;
    Assignment assignment{prpJob(exponent, line.knownFactors, parseResidueType(line, saved + 1))};
    if (count > saved && line.testsSaved(saved) > 0) {
      assignment.wish = {.trialBits = trialBits,
                         .testsSaved = line.testsSaved(saved),
                         .knownFactors = line.knownFactors,
                         .lineWhenDone = line.withField(saved, "0")};
    }
    return assignment;
  }
};

}  // namespace

const WorkKind& prpKind() {
  static const PrpKind kind;
  return kind;
}

JobPointer prpJob(u32 exponent, std::vector<mpz_class> factors, u32 residueType) {
  return std::make_shared<PrpJob>(TestIdentity{TestKind::prp, exponent, prpIterations(exponent, residueType),
                                               std::move(factors), "", residueType});
}

}  // namespace gpuowl
