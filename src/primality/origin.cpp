#include "primality/origin.h"

#include <fmt/core.h>

#include "base/files.h"
#include "primality/background.h"
#include "primality/driver.h"
#include "primality/lucas_lehmer.h"
#include "primality/proof_points.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

Residue readCertStart(const fs::path& file, u32 exponent) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) throw InputError(fmt::format("the Cert job needs '{}'", file.string()));
  const std::vector<u8> bytes = readFile(file, Residue::byteCount(exponent));
  Residue start = Residue::fromBytes(exponent, bytes);
  if (start.bytes() != bytes || start.value() == 0) {
    throw InputError(fmt::format("'{}' does not hold a non-zero residue modulo 2^{}-1, of {} bytes",
                                 file.string(), exponent, Residue::byteCount(exponent)));
  }
  return start;
}

Residue startingValue(const Job& job, const TestSettings& settings) {
  if (job.kind == TestKind::cert) return readCertStart(certFile(job, settings), job.exponent);
  if (job.kind == TestKind::prp) return {job.exponent, 3};
  // The theorem holds for odd exponents. 2^2-1 is prime, and has no iterations to do.
  return {job.exponent, job.exponent == 2 ? 0 : 4};
}

class OriginFinder {
 public:
  OriginFinder(const Job& job, const TestSettings& settings, const TestHooks& hooks, CheckpointFolder& folder,
               const Log& log)
      : job_(job), settings_(settings), hooks_(hooks), folder_(folder), log_(log) {}

  std::optional<Checkpoint> find() {
    std::optional<Checkpoint> own = folder_.load();
    if (own && own->record.finished && own->record.factors == job_.factors) {
      requireCompatible(own->record);
      return own;
    }

    const TestState start = {0, std::make_shared<const Residue>(startingValue(job_, settings_))};
    fresh_ = {{.kind = job_.kind,
               .exponent = job_.exponent,
               .total = totalIterations(job_),
               .factors = job_.factors,
               .startRes64 = start.residue->res64(),
               .startShift = settings_.shift.value_or(randomShift(job_.exponent))},
              start,
              start};
    if (own) return resume(std::move(*own));
    if (!settings_.importFile.empty()) return import(settings_.importFile);

    const std::vector<fs::path> saves = findForeignSaves(settings_.folder, job_.exponent, job_.kind);
    if (saves.empty()) return fresh_;
    try {
      return import(saves.front());
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}. The test does not start from zero beside another program's save: name a good one "
                      "with -import, "
                      "or move it away",
                      error.what()));
    }
  }

 private:
  void requireCompatible(const TestRecord& record) const {
    if (settings_.shift && *settings_.shift != record.startShift) {
      throw InputError(fmt::format("-shift {} conflicts with the saved test of {}, which began at shift {}",
                                   *settings_.shift, job_.exponent, record.startShift));
    }
    if (record.unsafe && job_.assigned) {
      throw InputError(fmt::format(
          "the saved test of {} ran with -inject or unsafe compiler options, and cannot serve an assignment. "
          "Move '{}' away to start again",
          job_.exponent, folder_.path().string()));
    }
    if (record.total != totalIterations(job_) ||
        (fresh_.current.residue && record.startRes64 != fresh_.record.startRes64)) {
      throw InputError(
          fmt::format("the checkpoints in '{}' belong to another Cert job", folder_.path().string()));
    }
  }

  Checkpoint adopt(Checkpoint checkpoint) const {
    requireCompatible(checkpoint.record);
    if (!checkpoint.verified.residue) checkpoint.verified = fresh_.verified;
    // Known factors matter only to the verdict, which is then reached again.
    checkpoint.record.factors = job_.factors;
    checkpoint.record.finished = false;
    return checkpoint;
  }

  // The command that imported a save may be given again to resume.
  Checkpoint resume(Checkpoint own) const {
    const fs::path& file = settings_.importFile;
    if (!file.empty()) {
      const std::optional<Checkpoint> loose = readLooseCheckpoint(file);
      const Checkpoint named = loose ? *loose : convert(readForeignSave(file, job_.exponent));
      if (named.record.startShift != own.record.startShift ||
          named.current.iteration > own.current.iteration) {
        throw InputError(
            fmt::format("cannot import '{}' over the test under way in '{}'; move that folder away first",
                        file.string(), folder_.path().string()));
      }
    }
    return adopt(std::move(own));
  }

  // Without the residue, which a PRP save does not hold.
  Checkpoint convert(const ForeignSave& save) const {
    Checkpoint checkpoint = fresh_;
    checkpoint.record.kind = save.kind;
    checkpoint.record.startShift = startShiftFor(job_.exponent, save.shift, save.iteration);
    checkpoint.record.imported = true;
    checkpoint.record.errors = save.errors;
    checkpoint.current = {save.iteration};
    return checkpoint;
  }

  void requireImportable(const fs::path& file, const Checkpoint& checkpoint) const {
    const TestRecord& record = checkpoint.record;
    if (record.kind != job_.kind || record.exponent != job_.exponent) {
      throw InputError(fmt::format("'{}' is from the {} test of {}, not the {} test of {}", file.string(),
                                   kindName(record.kind), record.exponent, kindName(job_.kind),
                                   job_.exponent));
    }
    if (checkpoint.current.iteration >= record.total) {
      throw InputError(
          fmt::format("'{}' is from a finished test: there is nothing to continue", file.string()));
    }
    requireCompatible(record);
  }

  std::optional<Checkpoint> import(const fs::path& file) const {
    std::optional<Checkpoint> checkpoint = readLooseCheckpoint(file);
    if (checkpoint) {
      requireImportable(file, *checkpoint);
      checkpoint = adopt(std::move(*checkpoint));
    } else {
      checkpoint = importForeign(file);
    }
    if (checkpoint) saveNow(*checkpoint, folder_);
    return checkpoint;
  }

  std::optional<Checkpoint> importForeign(const fs::path& file) const {
    ForeignSave save = readForeignSave(file, job_.exponent);
    Checkpoint checkpoint = convert(save);
    requireImportable(file, checkpoint);
    log_.write(fmt::format("{} checking and importing {}'s save '{}' at iteration {}", job_.exponent,
                           save.program, file.string(), save.iteration));
    TestState& state = checkpoint.current;
    if (save.kind == TestKind::prp) {
      const std::unique_ptr<Engine> engine = hooks_.backend.create(job_.exponent, settings_.engine);
      state.residue = std::make_shared<const Residue>(recoverPrpResidue(save, *engine));
      // The save's res64 would not show a fault in the last step, and no Gerbicz check looks back this far.
      if (recoverPrpResidue(save, *engine) != *state.residue) {
        throw RunError(fmt::format("the device gave two different residues for '{}'", file.string()));
      }
      adoptProofPoints(save.proofFolder, proofPointFolder(folder_), job_.exponent, save.iteration);
    } else {
      // There is no state of our own to fall back on, so this one check comes before the first iteration.
      state.residue = std::make_shared<const Residue>(std::move(save.data));
      BackgroundTask<std::optional<Symptom>> audit(
          [start = fresh_.verified, state, limit = settings_.replayLimit](const std::stop_token& abandoned) {
            return auditLucasLehmer(start, state, limit, abandoned);
          });
      if (!audit.wait(hooks_.stopRequested)) return std::nullopt;
      if (const std::optional<Symptom> symptom = audit.take()) {
        throw InputError(
            fmt::format("'{}' holds a wrong residue, as shown by {}", file.string(), describe(*symptom)));
      }
    }
    checkpoint.verified = state;
    return checkpoint;
  }

  const Job& job_;
  const TestSettings& settings_;
  const TestHooks& hooks_;
  CheckpointFolder& folder_;
  const Log& log_;
  Checkpoint fresh_;
};

}  // namespace

fs::path certFile(const Job& job, const TestSettings& settings) {
  return settings.folder / fmt::format("M{}.cert", job.exponent);
}

fs::path proofPointFolder(const CheckpointFolder& folder) { return folder.path() / "points"; }

std::optional<Checkpoint> findOrigin(const Job& job, const TestSettings& settings, const TestHooks& hooks,
                                     CheckpointFolder& folder, const Log& log) {
  return OriginFinder(job, settings, hooks, folder, log).find();
}

}  // namespace gpuowl
