// Takes a checkpoint through both stages on the device: in short slices, with the progress lines, the checks
// and the way back from a fault.
#pragma once

#include <map>

#include "jobs/pm1/checkpoint.h"
#include "jobs/pm1/means.h"
#include "run/checked_engine.h"
#include "run/slice.h"

namespace gpuowl::pm1 {

class Stages {
 public:
  // `checkpoint` is kept at the last good state, and `save` is called when that should go to disk. Stage 2
  // keeps within `allowance`, and the run ends at iteration `limit`. All must outlive this.
  Stages(Checkpoint& checkpoint, const mpz_class& power, CheckedEngine& engine, Allowance allowance,
         StageTwoCosts costs, const JobSettings& settings, u64 limit, Log log, std::function<void()> save);

  // Whether the iterations that the settings allow this run are done.
  bool atLimit() const { return position() >= limit_; }
  // Each takes a fraction of a second, and throws InputError or RunError.
  void advance();
  // Brings the checkpoint up to date, unless a fault shows.
  void capture();

 private:
  using Clock = Health::Clock;

  u64 position() const { return stage_ ? stage_->position() : checkpoint_.position(); }
  void recovering(const std::function<void()>& work);
  void startStage();
  StageTwoPlan planStageTwo();
  void noteFailure();
  void feed();
  void watchHealth();
  void takeState();
  void report(u64 before);

  Checkpoint& checkpoint_;
  const mpz_class& power_;
  CheckedEngine& engine_;
  Allowance allowance_;
  StageTwoCosts costs_;
  const JobSettings& settings_;
  Log log_;
  std::function<void()> save_;
  u64 limit_;
  std::map<u64, Fault> injections_;  // those still to come, by iteration

  std::unique_ptr<Stage> stage_;  // null when the device must start again from the checkpoint
  bool probed_ = false;
  u64 tableBytes_ = 0;
  u64 stageBytes_ = 0;  // with the table
  bool polynomial_ = false;
  u32 polynomialFailures_ = 0;  // since the last good state
  std::future<Health> health_;  // of a reading that the device need not wait for
  Slice slice_;
  Clock::time_point lastSave_, lastReading_, lastReport_, lastLine_;
  u64 firstPosition_ = 0;  // of the stage
  u64 lastLinePosition_ = 0;
};

}  // namespace gpuowl::pm1
