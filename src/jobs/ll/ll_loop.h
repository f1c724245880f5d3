// The Lucas-Lehmer test's part in the loop: its twin, its checks on the host, and what it takes to say
// "prime".
#pragma once

#include "jobs/ll/ll_kind.h"
#include "run/loop.h"

namespace gpuowl {

class LucasLehmerLoop : public Loop {
 public:
  explicit LucasLehmerLoop(const LoopParts& parts);

 private:
  std::unique_ptr<Method> start() override;
  std::string_view progressTag(bool failed) const override { return failed ? "" : "LL"; }
  void onGood(bool atLandmark) override;
  void onDiscredited() override;
  void poll() override;
  bool conclude(const Finding& last) override;
  // A later run would not know that a zero was seen, so a fault in the confirmation must not reach a file.
  bool trustsUnverified() const override { return confirmationOffset_ == 0; }

  bool wantsTwin() const;
  void startAudit(const TestState& state);
  bool endAudit();

  LucasLehmerSettings settings_;
  TwinMode twinMode_;
  bool twinRuns_ = false;
  std::optional<BackgroundTask<std::optional<Symptom>>> audit_;
  TestState audited_;
  Clock::time_point lastAudit_ = Clock::now();
  TestState beforeLastStretch_;  // the last good state, until that stretch begins
  u32 confirmationOffset_ = 0;   // added to the shift while a prime is being confirmed
};

}  // namespace gpuowl
