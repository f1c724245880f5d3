// The one loop behind Lucas-Lehmer, PRP and Cert work (docs/reliability.md). It keeps the device fed with
// short slices of iterations and marks some iterations for reading. Other threads judge the readings; their
// findings are acted on in order, while the device is already further on.
#pragma once

#include <deque>

#include "primality/background.h"
#include "primality/job.h"
#include "primality/method.h"
#include "primality/progress_log.h"
#include "primality/recovery.h"
#include "store/checkpoint_folder.h"

namespace gpuowl {

class ProofPoints;

// Stamps the checkpoint with the time and saves it. Throws RunError.
void saveNow(Checkpoint& checkpoint, const CheckpointFolder& folder);

class Driver {
 public:
  // `checkpoint` must have both its residues; it is kept at the last good state. `points` may be null.
  Driver(Checkpoint& checkpoint, const TestSettings& settings, const TestHooks& hooks,
         const CheckpointFolder& folder, ProofPoints* points, const Log& log);

  // True: the checkpoint stands, verified but not yet saved, at the last iteration. False: stopped and saved.
  // Throws DamagedCheckpoint if the verified state that it was given fails its check.
  bool run();

  // Null if no iteration was needed.
  Engine* engine() const { return engines_.empty() ? nullptr : engines_.front().get(); }
  EngineChoice choice() const { return recovery_.choice(); }

 private:
  using Clock = Finding::Clock;

  struct Purposes {
    bool engineCheck = false;
    bool readBack = false;  // of the state just written to the device
    bool logLine = false;
    bool thorough = false;
    bool save = false;
    bool permanent = false;
    bool proofPoint = false;
  };
  struct Mark {
    Purposes purposes;
    std::future<Finding> finding;
  };

  void iterate();
  void restartDevice();
  void createEngines();
  void enqueueSlice();
  void markIfDue();
  void collect(bool wait);
  void accept(const Purposes& purposes, Finding finding);
  void rollBack(const Finding& finding);

  void startAudit(const TestState& state);
  bool endAudit();
  bool concludeLucasLehmer();

  bool stopRequested();
  Checkpoint toSave() const;
  void saveInBackground(bool permanent);

  Checkpoint& checkpoint_;
  TestRecord& record_;
  const TestSettings& settings_;
  const TestHooks& hooks_;
  const CheckpointFolder& folder_;
  ProofPoints* points_;
  Log log_;
  Recovery recovery_;
  ProgressLog progress_;
  std::map<u32, Fault> injections_;  // those still to come, by iteration
  u32 end_;                          // of this run
  bool stopping_ = false;

  std::vector<std::unique_ptr<Engine>> engines_;
  EngineChoice engineChoice_;       // that they were made with
  std::unique_ptr<Method> method_;  // null when the device must start again from the checkpoint
  u32 position_ = 0;                // the iteration up to which work is enqueued
  u32 nextPoint_ = 0;               // the next one of the proof
  u32 slice_ = 1;
  std::deque<Mark> marks_;
  Clock::time_point lastThorough_, lastSave_, lastAudit_, lastReport_;

  // Lucas-Lehmer only.
  std::optional<BackgroundTask<std::optional<Symptom>>> audit_;
  TestState audited_;
  TestState beforeLastStretch_;  // the last good state, until that stretch begins
  TestState last_;               // the last iteration's, while it awaits its checks
  u32 confirmationOffset_ = 0;   // added to the shift while a prime is being confirmed

  WriteQueue writes_;
};

}  // namespace gpuowl
