#include "run/test_task.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/lengths.h"
#include "work/results.h"

namespace gpuowl {

TestTask::TestTask(const TestJob& job, const TaskSite& site, std::optional<Residue> start)
    : identity_(job.identity()),
      workType_(job.workType()),
      site_(site),
      start_(start ? std::make_shared<const Residue>(*std::move(start)) : nullptr),
      files_(
          site.folder, identity_.kind,
          [this](const TestSeries& series) {
            return identity_.series.empty() ? isOwn(series.header->record) : series.name == identity_.series;
          },
          site.log) {}

bool TestTask::beganAt(const TestRecord& record, const Residue& start) {
  return record.startRes64 == start.res64() &&
         (record.startSha3.empty() || record.startSha3 == hexOf(sha3Of({start.bytes()})));
}

bool TestTask::isOwn(const TestRecord& record) const {
  return record.total == identity_.total && record.factors == identity_.factors &&
         record.residueType == identity_.residueType && beganAt(record, *start_);
}

Outcome TestTask::run(const Workbench& bench) {
  while (true) {
    std::optional<Checkpoint> checkpoint = findOrigin(bench);
    if (!checkpoint) return {};
    TestRecord& record = checkpoint->record;
    if (record.finished) return conclude(*checkpoint);

    announce(*checkpoint);
    evidence_.beginRun(*checkpoint, bench);
    if (!end_) end_ = endOfRun(*checkpoint, record.total, site_.settings);
    CheckedEngine engine(bench, record.exponent, site_.settings.engine, record.history, site_.log);
    try {
      if (!compute({*checkpoint, engine, files_, site_.settings, site_.log, *end_})) {
        const TestState& state = checkpoint->current;
        const bool atLimit = state.iteration == end_ && state.iteration < record.total;
        return {.mismatch = atLimit && differsFromExpected(state.residue->res64(),
                                                           fmt::format(" at iteration {}", state.iteration))};
      }
    } catch (const DamagedCheckpoint& error) {
      files_.disown(error.what());
      end_.reset();
      continue;
    }
    record.finished = true;
    record.savedAt = secondsSince1970();
    files_.trySave(*checkpoint);
    return conclude(*checkpoint);
  }
}

void TestTask::announce(const Checkpoint& checkpoint) const {
  const TestRecord& record = checkpoint.record;
  const u32 first = checkpoint.current.iteration;
  site_.log.write(fmt::format("{} {} test {} iteration {} of {}, with start shift {} and {} errors so far",
                              record.exponent, kindName(record.kind), first == 0 ? "starts at" : "resumes at",
                              first, record.total, record.startShift, record.history.errors.total()));

  const TestChoices& given = site_.settings.choices;
  const TestChoices& kept = record.choices;
  std::string flags;
  if (!given.twin && kept.twin) {
    flags += kept.twin == TwinMode::never   ? " -notwin"
             : kept.twin == TwinMode::mixed ? " -twin mixed"
                                            : " -twin";
  }
  if (!given.proofPower && kept.proofPower) flags += fmt::format(" -proof {}", *kept.proofPower);
  if (!given.saveStep && kept.saveStep) flags += fmt::format(" -savestep {}", *kept.saveStep);
  if (!given.generations && kept.generations) flags += fmt::format(" -save {}", *kept.generations);
  if (!given.keepAll && kept.keepAll == true) flags += " -noclean";
  if (!flags.empty()) site_.log.write(fmt::format("{} goes on with{}, as before", record.exponent, flags));
}

bool TestTask::differsFromExpected(u64 res64, std::string_view where) const {
  const std::optional<u64>& expected = site_.settings.expected;
  if (!expected) return false;
  site_.log.write(fmt::format("{} {}{}: res64 {:016x}, expected {:016x}", identity_.exponent,
                              res64 == *expected ? "MATCH" : "MISMATCH", where, res64, *expected));
  return res64 != *expected;
}

Outcome TestTask::conclude(const Checkpoint& finished) {
  const TestRecord& record = finished.record;
  const TestAnswer found = answer(finished);
  const u32 shift = shiftAfter(record.startShift, record.total, record.exponent);
  const u32 length = record.history.last.length;

  Json json;
  if (found.hasStatus) json["status"] = record.prime ? "P" : "C";
  json["exponent"] = record.exponent;
  json["worktype"] = workType_;
  json.update(Json::parse(found.keys));
  json["fft-length"] = length;
  json["shift-count"] = shift;
  json["error-code"] = fmt::format("{:08X}", record.history.errors.errorCode());
  for (const auto& [name, count] : record.history.errors.named()) {
    if (count != 0) json["errors"][name] = count;
  }
  json["timestamp"] = utcText(record.savedAt);

  const bool mismatch = differsFromExpected(found.res64, "");
  finished_ = record;
  evidence_.conclude(finished, json.dump());
  keepAll_ = site_.settings.choices.over(record.choices).keepAll == true || record.prime || mismatch;
  return {Result{.findings = json.dump(),
                 .verdict = fmt::format("M( {} ){}, offset = {}, n = {}", record.exponent, found.verdict,
                                        shift, formatLength(length)),
                 .unsafe = record.unsafe,
                 .nextLine = found.nextLine},
          mismatch};
}

void TestTask::retire(std::span<const JobPointer> queued) {
  const TestRecord& record = finishedRecord();
  removeOwnFiles(queued);
  if (record.imported) {
    for (const auto& save : findForeignSaves(site_.folder.workFolder(), record.exponent, record.kind)) {
      files_.keep(save, record);
    }
  }
  files_.retire(record, keepAll_);
  if (keepAll_) evidence_.write(record);
}

// Its checkpoints are kept: whoever wants the residue after all can import them.
void TestTask::abandon() {
  const std::optional<Checkpoint> checkpoint = files_.load(identity_.exponent);
  if (checkpoint && checkpoint->record.finished) return;
  removeOwnFiles({});
  if (checkpoint) files_.retire(checkpoint->record, true);
}

std::optional<Residue> TestTask::residueOf(const ForeignSave& save, CheckedEngine& /*engine*/) {
  throw InputError(fmt::format("a save of {} cannot serve this kind of work", save.program));
}

}  // namespace gpuowl
