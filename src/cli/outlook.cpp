#include "cli/outlook.h"

#include <fmt/core.h>

#include <set>

#include "base/files.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/prp/prp_kind.h"
#include "jobs/tf/mfaktc_save.h"
#include "jobs/tf/tf_kind.h"
#include "store/foreign_save.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Every program has the exponent in a name, but Prime95 abbreviates it.
std::optional<u32> exponentSuggestedBy(const fs::path& path) {
  constexpr std::string_view digits = "0123456789";
  const std::string name = path.filename().string();
  const size_t first = name.find_first_of(digits);
  if (first == std::string::npos) return std::nullopt;
  if (std::error_code ignored; first == 1 && fs::is_regular_file(path, ignored)) {
    if (const auto stated = peekForeignSave(readFileStart(path, foreignSaveStartBytes)).exponent)
      return stated;
  }
  return toNumber<u32>(name.substr(first, name.find_first_not_of(digits, first) - first));
}

ImportableSave describeSave(const JobPointer& job, const fs::path& file) {
  try {
    const ForeignSave save = readForeignSave(file, job->exponent());
    return {job, file,
            fmt::format("{}'s save '{}' at iteration {}", save.program, file.string(), save.iteration)};
  } catch (const InputError& error) {
    return {.job = job, .file = file, .problem = error.what()};
  }
}

// One that does not even tell its range has no job to be listed under; a run's log names it.
void addFactoringSaves(std::vector<ImportableSave>& saves, const fs::path& workFolder, u32 exponent) {
  for (const fs::path& path : findMfaktcSaves(workFolder, exponent)) {
    ImportableSave save = {nullptr, path.lexically_normal()};
    try {
      const FactorJob job = jobOfMfaktcSave(path);
      save.job = factoringJob(job);
      save.detailText = fmt::format("the save '{}' at class {}", save.file.string(),
                                    readMfaktcSave(path, job).position.residue);
    } catch (const std::runtime_error& error) {
      save.problem = fmt::format("cannot import '{}': {}", save.file.string(), error.what());
    }
    if (save.job && path.extension() == ".ckp") saves.push_back(std::move(save));
  }
}

}  // namespace

TimeEstimates::TimeEstimates(std::span<const SavedJob> saved) {
  u64 newestSquaring = 0;
  u64 newestFactoring = 0;
  for (const SavedJob& each : saved) {
    if (!each.job || each.progress.secondsLeft <= 0) continue;
    const Effort left = each.job->effort().times(1 - each.progress.fraction);
    if (left.squarings > 0 && each.savedAt >= newestSquaring) {
      newestSquaring = each.savedAt;
      secondsPerTransformWork_ = each.progress.secondsLeft / left.transformWork();
    }
    if (left.ghzDays > 0 && each.savedAt >= newestFactoring) {
      newestFactoring = each.savedAt;
      secondsPerGhzDay_ = each.progress.secondsLeft / left.ghzDays;
    }
  }
}

double TimeEstimates::secondsFor(const Effort& effort) const {
  return effort.transformWork() * secondsPerTransformWork_ + effort.ghzDays * secondsPerGhzDay_;
}

std::vector<ImportableSave> importableSaves(const fs::path& workFolder) {
  std::set<u32> exponents;
  for (const fs::path& path : listFolder(workFolder)) {
    if (const std::optional<u32> exponent = exponentSuggestedBy(path); exponent && isPrime(*exponent)) {
      exponents.insert(*exponent);
    }
  }
  std::vector<ImportableSave> saves;
  for (const u32 exponent : exponents) {
    for (const JobPointer& job : {lucasLehmerJob(exponent), prpJob(exponent)}) {
      const std::vector<fs::path> files = job->foreignSaves(workFolder);
      if (!files.empty()) saves.push_back(describeSave(job, files.front().lexically_normal()));
    }
    addFactoringSaves(saves, workFolder, exponent);
  }
  return saves;
}

}  // namespace gpuowl
