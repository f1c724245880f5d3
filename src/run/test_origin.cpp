// Where a run begins: at the test's own checkpoint, at another program's save, or at the starting value.
#include <fmt/core.h>

#include "run/test_task.h"

namespace gpuowl {

namespace fs = std::filesystem;

std::optional<Checkpoint> TestTask::findOrigin(const Workbench& bench) {
  std::optional<Checkpoint> own = files_.load(identity_.exponent);
  if (own && own->record.finished) return own;
  if (!start_) throw RunError("its finished checkpoint is damaged or gone");
  const fs::path& named = site_.settings.importFile;
  if (own) {
    if (!named.empty()) requireSameImport(*own);
    return adopt(*std::move(own));
  }
  if (!named.empty()) return import(named, bench);

  const std::vector<fs::path> saves =
      findForeignSaves(site_.folder.workFolder(), identity_.exponent, identity_.kind);
  if (saves.empty()) return adopt(fresh());
  try {
    return import(saves.front(), bench);
  } catch (const InputError& error) {
    throw InputError(fmt::format(
        "{}. The test does not start from zero beside another program's save: name a good one with "
        "-import, or move it away",
        error.what()));
  }
}

Checkpoint TestTask::fresh() const {
  const TestState start = {0, start_};
  return {{.kind = identity_.kind,
           .exponent = identity_.exponent,
           .total = identity_.total,
           .startRes64 = start_->res64(),
           .startShift = site_.settings.shift.value_or(randomShift(identity_.exponent))},
          start,
          start};
}

// Makes the checkpoint this run's.
Checkpoint TestTask::adopt(Checkpoint checkpoint) const {
  TestRecord& record = checkpoint.record;
  requireShift(record);
  if (record.unsafe) refuseIdForUnsafeState(site_);
  if (record.total != identity_.total || !beganAt(record, *start_)) {
    throw InputError("the checkpoint is of another job, with another start or length");
  }
  if (!checkpoint.verified.residue) checkpoint.verified = {0, start_};
  record.factors = identity_.factors;
  record.residueType = identity_.residueType;
  record.startSha3 = hexOf(sha3Of({start_->bytes()}));
  record.id = site_.id;
  record.unsafe |= site_.settings.unsafeSetting().has_value();
  record.choices = site_.settings.choices.over(record.choices);
  return checkpoint;
}

// Without the residue, which a PRP save does not hold.
Checkpoint TestTask::convert(const ForeignSave& save) const {
  Checkpoint checkpoint = fresh();
  checkpoint.record.kind = save.kind;
  checkpoint.record.startShift = startShiftFor(identity_.exponent, save.shift, save.iteration);
  checkpoint.record.imported = true;
  checkpoint.record.history.errors = save.errors;
  checkpoint.current = {save.iteration};
  return checkpoint;
}

void TestTask::requireShift(const TestRecord& record) const {
  const std::optional<u32>& shift = site_.settings.shift;
  if (shift && *shift != record.startShift) {
    throw InputError(fmt::format("-shift {} conflicts with the saved test of {}, which began at shift {}",
                                 *shift, identity_.exponent, record.startShift));
  }
}

// The command that imported a save may be given again to resume.
void TestTask::requireSameImport(const Checkpoint& own) const {
  const fs::path& file = site_.settings.importFile;
  const std::optional<Checkpoint> loose = readLooseCheckpoint(file);
  const Checkpoint named = loose ? *loose : convert(readForeignSave(file, identity_.exponent));
  if (named.record.startShift != own.record.startShift || named.current.iteration > own.current.iteration) {
    throw InputError(
        fmt::format("cannot import '{}' over the test under way in '{}'; move that folder away first",
                    file.string(), site_.folder.path().string()));
  }
}

void TestTask::requireImportable(const fs::path& file, const Checkpoint& checkpoint) const {
  const TestRecord& record = checkpoint.record;
  if (record.kind != identity_.kind || record.exponent != identity_.exponent) {
    throw InputError(fmt::format("'{}' is from the {} test of {}, not the {} test of {}", file.string(),
                                 kindName(record.kind), record.exponent, kindName(identity_.kind),
                                 identity_.exponent));
  }
  if (checkpoint.current.iteration >= record.total) {
    throw InputError(
        fmt::format("'{}' is from a finished test: there is nothing to continue", file.string()));
  }
}

std::optional<Checkpoint> TestTask::import(const fs::path& file, const Workbench& bench) {
  const std::optional<Checkpoint> loose = readLooseCheckpoint(file);
  const std::optional<ForeignSave> save =
      loose ? std::nullopt : std::optional(readForeignSave(file, identity_.exponent));
  Checkpoint checkpoint = loose ? *loose : convert(*save);
  requireImportable(file, checkpoint);
  // They were those of whoever ran it before.
  checkpoint.record.choices = {};
  checkpoint = adopt(std::move(checkpoint));

  if (save) {
    site_.log.write(fmt::format("{} checking and importing {}'s save '{}' at iteration {}",
                                identity_.exponent, save->program, file.string(), save->iteration));
    CheckedEngine engine(bench, identity_.exponent, site_.settings.engine, checkpoint.record.history,
                         site_.log);
    std::optional<Residue> residue = residueOf(*save, engine);
    if (!residue) return std::nullopt;
    checkpoint.current.residue = std::make_shared<const Residue>(*std::move(residue));
    checkpoint.verified = checkpoint.current;
  }
  checkpoint.record.savedAt = secondsSince1970();
  files_.save(checkpoint);
  return checkpoint;
}

}  // namespace gpuowl
