#include "jobs/ll/ll_loop.h"

#include <fmt/core.h>

#include "jobs/ll/lucas_lehmer.h"

namespace gpuowl {

LucasLehmerLoop::LucasLehmerLoop(const LoopParts& parts)
    : Loop(parts),
      settings_(parts.settings.of<LucasLehmerSettings>()),
      twinMode_(record().choices.twin.value_or(TwinMode::afterFault)),
      beforeLastStretch_(checkpoint().current) {
  if (twinMode_ == TwinMode::mixed) engine().mixLanes();
  if (checkpoint().current.iteration != 0) startAudit(checkpoint().current);
}

// There is no need to see whether a fault repeats: the work done again deserves the twin most, and a fault
// that does repeat ends the run.
bool LucasLehmerLoop::wantsTwin() const {
  return twinMode_ == TwinMode::afterFault ? record().history.unreliable : twinMode_ != TwinMode::never;
}

std::unique_ptr<Method> LucasLehmerLoop::start() {
  const u32 exponent = record().exponent;
  if (!std::exchange(twinRuns_, wantsTwin()) && twinRuns_ && twinMode_ == TwinMode::afterFault) {
    log().write(fmt::format(
        "{} the hardware looks unreliable: the rest of this test runs as a twin, that is twice over, "
        "at half the speed (-notwin declines)",
        exponent));
  }
  std::vector<Lane> lanes;
  u64 shift = u64{record().startShift} + confirmationOffset_;
  for (u32 index = 0; index < (twinRuns_ ? 2U : 1U); ++index, shift += randomShift(exponent)) {
    lanes.push_back({&checkedLane(index, false), static_cast<u32>(shift % exponent)});
  }
  return startLucasLehmer(std::move(lanes), checkpoint());
}

void LucasLehmerLoop::onGood(bool /*atLandmark*/) {
  const TestState& state = checkpoint().current;
  if (record().total - state.iteration >= lastStretch) {
    beforeLastStretch_ = state;
    if (!audit_ && Clock::now() - lastAudit_ >= settings_.jacobiInterval) startAudit(state);
  }
  if (wantsTwin() && !twinRuns_) interrupt();
}

void LucasLehmerLoop::onDiscredited() {
  beforeLastStretch_ = checkpoint().verified;
  audit_.reset();
}

void LucasLehmerLoop::poll() {
  if (audit_ && audit_->ready()) endAudit();
}

void LucasLehmerLoop::startAudit(const TestState& state) {
  audited_ = state;
  lastAudit_ = Clock::now();
  audit_.emplace([verified = checkpoint().verified, state,
                  limit = settings_.replayLimit](const std::stop_token& abandoned) {
    return auditLucasLehmer(verified, state, limit, abandoned);
  });
}

// Acts on an audit that is ready, and says whether it passed.
bool LucasLehmerLoop::endAudit() {
  const std::optional<Symptom> symptom = audit_->take();
  audit_.reset();
  Finding finding = {{.symptom = symptom}, std::exchange(audited_, {})};
  TestState& verified = checkpoint().verified;
  if (!symptom) {
    verified = finding.state;
    log().write(fmt::format("{} Jacobi check passed at iteration {}", record().exponent, verified.iteration));
    return true;
  }
  if (finding.state.iteration == verified.iteration) {
    throw DamagedCheckpoint("the residue that it gives as verified fails the Jacobi check");
  }
  rollBack(finding);
  if (verified.iteration != 0) startAudit(verified);
  return false;
}

bool LucasLehmerLoop::conclude(const Finding& last) {
  const auto stopped = [this] { return stopRequested(); };
  const auto fails = [&](Symptom symptom) {
    rollBack({{.symptom = symptom}, last.state});
    return false;
  };
  const bool zero = last.state.residue->value() == 0;
  const bool confirming = confirmationOffset_ != 0;
  audit_.reset();

  // No state of the device, zeroed or frozen, can fake two residues of which one follows from the other.
  BackgroundTask<bool> follows([before = checkpoint().current.residue, after = last.state.residue](
                                   const std::stop_token&) { return isLucasLehmerStep(*before, *after); });
  if (!follows.wait(stopped)) return false;
  if (!follows.take()) return fails(zero ? Symptom::stuck : Symptom::mismatch);
  if (confirming) {
    if (!zero) return fails(Symptom::replay);
    confirmationOffset_ = 0;
    return true;
  }

  log().write(fmt::format("{} running the Jacobi check of the result", record().exponent));
  startAudit(zero ? beforeLastStretch_ : checkpoint().current);
  // A composite needs the device no more, and a kill during the check should cost only the check.
  const auto leaveDevice = [this] {
    saveInBackground();
    engine().release();
  };
  const bool ended = zero ? audit_->wait(stopped) : audit_->waitOffDevice(engine().bench(), leaveDevice);
  if (!ended || !endAudit()) return false;
  if (!zero) return true;

  checkpoint().current = checkpoint().verified;
  confirmationOffset_ = randomShift(record().exponent);
  saveInBackground();
  log().write(fmt::format("{} ends in zero: confirming that from iteration {} at another shift",
                          record().exponent, checkpoint().current.iteration));
  return false;
}

}  // namespace gpuowl
