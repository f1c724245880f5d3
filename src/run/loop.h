// The one loop behind all tests (docs/reliability.md). It keeps the device fed with short slices of
// iterations and marks some iterations for reading. Other threads judge the readings; their findings are
// acted on in order, while the device is already further on. Each kind of test derives from it.
#pragma once

#include <deque>

#include "run/background.h"
#include "run/checked_engine.h"
#include "run/method.h"
#include "run/progress_log.h"
#include "run/slice.h"
#include "run/test_files.h"

namespace gpuowl {

// All outlive the loop.
struct LoopParts {
  Checkpoint& checkpoint;  // with both its residues; it is kept at the last good state
  CheckedEngine& engine;
  const TestFiles& files;
  const JobSettings& settings;
  const Log& log;
  u32 end;  // the iteration at which this run stops, at most the last
};

// Where a run from the checkpoint on is to stop: at `last`, or earlier for -iters.
u32 endOfRun(const Checkpoint& checkpoint, u32 last, const JobSettings& settings);

class Loop {
 public:
  explicit Loop(const LoopParts& parts);
  virtual ~Loop() = default;

  // True: the checkpoint stands, verified but not yet saved, at the last iteration. False: stopped and saved.
  // Throws DamagedCheckpoint if the verified state that it was given fails its check.
  bool run();

 protected:
  using Clock = Finding::Clock;

  // Puts the checkpoint's state on the device, through checkedLane().
  virtual std::unique_ptr<Method> start() = 0;
  // For a progress line; empty for none.
  virtual std::string_view progressTag(bool failed) const = 0;
  // The first iteration after this one whose state the kind needs.
  virtual u32 nextLandmark(u32 /*iteration*/) const { return UINT32_MAX; }
  // The checkpoint has moved on to a new good state, before the last.
  virtual void onGood(bool /*atLandmark*/) {}
  // The checkpoint has gone back to its verified state.
  virtual void onDiscredited() {}
  // Called between slices, for the kind's checks on the host.
  virtual void poll() {}
  // Says whether the last state is the result. If not, the loop goes on from the checkpoint, unless stopped.
  virtual bool conclude(const Finding& last) { return last.verified; }
  // While it is false, only the verified state is saved.
  virtual bool trustsUnverified() const { return true; }

  Checkpoint& checkpoint() const { return parts_.checkpoint; }
  TestRecord& record() const { return parts_.checkpoint.record; }
  CheckedEngine& engine() const { return parts_.engine; }
  const Log& log() const { return parts_.log; }

  // The engine, with its check against GMP under way.
  Engine& checkedLane(u32 index, bool multiplying);
  // Drops what the device is at, so that start() is called again.
  void interrupt();
  void rollBack(const Finding& finding);
  void saveInBackground(bool permanent = false);
  // In order with the saves.
  void writeInBackground(std::function<void()> write) { writes_.add(std::move(write)); }
  bool stopRequested();

 private:
  struct Purposes {
    bool engineCheck = false;
    bool readBack = false;  // of the state just written to the device
    bool logLine = false;
    bool thorough = false;
    bool save = false;
    bool permanent = false;
    bool landmark = false;
  };
  struct Mark {
    Purposes purposes;
    std::future<Finding> finding;
  };

  void iterate();
  bool step();
  void restartDevice();
  void enqueueSlice();
  void markIfDue();
  void collect(bool wait);
  void accept(const Purposes& purposes, Finding finding);
  bool isKept(u32 iteration) const;
  Checkpoint toSave() const;

  LoopParts parts_;
  ProgressLog progress_;
  std::map<u32, Fault> injections_;  // those still to come, by iteration
  u32 end_;                          // of this run
  u32 saveStep_;
  bool stopping_ = false;

  std::unique_ptr<Method> method_;  // null when the device must start again from the checkpoint
  u32 position_ = 0;                // the iteration up to which work is enqueued
  u32 landmark_ = 0;                // the next one
  Slice slice_;
  std::deque<Mark> marks_;
  std::optional<Finding> last_;  // of the test's last iteration, until conclude() has it
  Clock::time_point lastThorough_, lastSave_, lastReport_;
  WriteQueue writes_;
};

}  // namespace gpuowl
