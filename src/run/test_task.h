// A test from its checkpoints, another program's save or its starting value, to its result. Each kind of test
// derives from it.
#pragma once

#include "run/evidence.h"
#include "run/loop.h"
#include "run/test_job.h"
#include "store/foreign_save.h"

namespace gpuowl {

// What a finished test has found.
struct TestAnswer {
  std::string keys;     // a JSON object: the result's own keys, which follow its worktype
  std::string verdict;  // what follows "M( P )" in the log
  u64 res64 = 0;        // for -expect
  bool hasStatus = true;
  std::string nextLine{};
};

class TestTask : public Task {
 public:
  // `start` is the residue at iteration 0. A job that was found finished in a folder needs none.
  TestTask(const TestJob& job, const TaskSite& site, std::optional<Residue> start);

  Outcome run(const Workbench& bench) override;
  void retire(std::span<const JobPointer> queued) override;
  void abandon() override;

 protected:
  // Takes the checkpoint to its last iteration, and fills in the record's verdict. False after a stop.
  virtual bool compute(const LoopParts& parts) = 0;
  // May be called again for the same checkpoint, after a kill.
  virtual TestAnswer answer(const Checkpoint& finished) = 0;
  // The checked residue at the save's iteration; nothing after a stop. Throws InputError for a wrong save.
  virtual std::optional<Residue> residueOf(const ForeignSave& save, CheckedEngine& engine);
  // Those besides the checkpoints.
  virtual void removeOwnFiles(std::span<const JobPointer> /*queued*/) {}

  const TestIdentity& identity() const { return identity_; }
  const TaskSite& site() const { return site_; }
  const TestFiles& files() const { return files_; }
  // Whether run() has given a result, and its record.
  bool hasFinished() const { return finished_.has_value(); }
  const TestRecord& finishedRecord() const { return finished_.value(); }
  static bool beganAt(const TestRecord& record, const Residue& start);

 private:
  bool isOwn(const TestRecord& record) const;
  void announce(const Checkpoint& checkpoint) const;
  bool differsFromExpected(u64 res64, std::string_view where) const;
  Outcome conclude(const Checkpoint& finished);

  // In test_origin.cpp. The first gives a checkpoint with both its residues; nothing after a stop. They throw
  // InputError where the job or the settings conflict with what is saved.
  std::optional<Checkpoint> findOrigin(const Workbench& bench);
  Checkpoint fresh() const;
  Checkpoint adopt(Checkpoint checkpoint) const;
  Checkpoint convert(const ForeignSave& save) const;
  void requireShift(const TestRecord& record) const;
  void requireSameImport(const Checkpoint& own) const;
  void requireImportable(const std::filesystem::path& file, const Checkpoint& checkpoint) const;
  std::optional<Checkpoint> import(const std::filesystem::path& file, const Workbench& bench);

  TestIdentity identity_;
  std::string workType_;
  TaskSite site_;
  std::shared_ptr<const Residue> start_;
  TestFiles files_;
  Evidence evidence_{site_, files_};
  std::optional<u32> end_;  // of this process's run, whatever the pauses
  std::optional<TestRecord> finished_;
  bool keepAll_ = false;
};

}  // namespace gpuowl
