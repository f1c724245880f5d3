#include "primality/driver.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/lengths.h"
#include "primality/gerbicz.h"
#include "primality/lucas_lehmer.h"
#include "primality/proof_points.h"

namespace gpuowl {

namespace {

using namespace std::chrono_literals;

// A stop is noticed between slices.
constexpr auto sliceTime = 40ms;
constexpr u32 largestSlice = 1 << 14;
// The most work that a fault seen at once can undo. A thorough reading costs the device about 3 ms at 149M.
constexpr auto thoroughInterval = 20s;
constexpr auto reportInterval = 100ms;
// Enough to keep the device busy; each holds residues in memory.
constexpr size_t mostPendingMarks = 3;

// The first multiple of `step` above `iteration`, or never for a step of 0.
u64 nextMultiple(u32 iteration, u32 step) {
  return step == 0 ? UINT64_MAX : (u64{iteration} / step + 1) * step;
}

void stamp(TestRecord& record) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  record.savedAt = static_cast<u64>(now.time_since_epoch().count());
}

std::string saveFailure(const Checkpoint& checkpoint, const FileError& error) {
  return fmt::format("iteration {} of {} is not saved: {}. The earlier checkpoints are kept",
                     checkpoint.current.iteration, checkpoint.record.exponent, error.what());
}

}  // namespace

void saveNow(Checkpoint& checkpoint, const CheckpointFolder& folder) {
  stamp(checkpoint.record);
  try {
    folder.save(checkpoint);
  } catch (const FileError& error) {
    throw RunError(saveFailure(checkpoint, error));
  }
}

Driver::Driver(Checkpoint& checkpoint, const TestSettings& settings, const TestHooks& hooks,
               const CheckpointFolder& folder, ProofPoints* points, const Log& log)
    : checkpoint_(checkpoint),
      record_(checkpoint.record),
      settings_(settings),
      hooks_(hooks),
      folder_(folder),
      points_(points),
      log_(log),
      recovery_(record_, settings, hooks.backend, log),
      progress_(record_, log),
      end_(checkpoint.current.iteration +
           std::min(record_.total - checkpoint.current.iteration, settings.iterations.value_or(UINT32_MAX))),
      lastSave_(Clock::now()),
      lastAudit_(lastSave_),
      beforeLastStretch_(checkpoint.current) {
  for (const Injection& injection : settings.injections) {
    if (injection.iteration > checkpoint.current.iteration)
      injections_[injection.iteration] = injection.fault;
  }
}

bool Driver::run() {
  const u32 first = checkpoint_.current.iteration;
  if (first == record_.total) return true;
  if (record_.kind == TestKind::lucasLehmer && first != 0) startAudit(checkpoint_.current);
  try {
    do {
      iterate();
    } while (last_.residue && !concludeLucasLehmer() && !stopping_);
  } catch (const DamagedCheckpoint&) {
    throw;  // Saving it again would only push an older, good one out.
  } catch (const RunError&) {
    // The device may be gone, but the last good state and the error counts are still here.
    if (checkpoint_.current.iteration != first || record_.errors.total() != 0) saveInBackground(false);
    writes_.finish();
    throw;
  }
  writes_.finish();
  if (checkpoint_.current.iteration == record_.total) return true;

  Checkpoint saved = toSave();
  if (saved.current.iteration == first && record_.errors.total() == 0) return false;
  saveNow(saved, folder_);
  log_.write(fmt::format("{} stopped and saved at iteration {}", record_.exponent, saved.current.iteration));
  return false;
}

// Until the run's last iteration has been accepted, or a stop.
void Driver::iterate() {
  while (true) {
    if (!stopping_ && stopRequested() && method_ && position_ != end_) {
      marks_.push_back({{.logLine = true, .thorough = true}, method_->capture(true)});
    }
    if (!method_) {
      if (stopping_ || checkpoint_.current.iteration == end_) return;
      restartDevice();
    } else if (!stopping_ && position_ != end_) {
      enqueueSlice();
      collect(marks_.size() > mostPendingMarks);
    } else if (!marks_.empty()) {
      collect(true);
    } else {
      return;
    }
  }
}

void Driver::restartDevice() {
  createEngines();
  const u32 exponent = record_.exponent;
  std::vector<Lane> lanes;
  u64 shift = u64{record_.startShift} + confirmationOffset_;
  for (const auto& engine : engines_) {
    marks_.push_back({{.engineCheck = true}, checkEngine(*engine, record_.kind)});
    lanes.push_back({engine.get(), static_cast<u32>(shift % exponent)});
    shift += randomShift(exponent);
  }
  method_ = record_.kind == TestKind::lucasLehmer ? startLucasLehmer(std::move(lanes), checkpoint_)
                                                  : startGerbicz(lanes.front(), checkpoint_);
  marks_.push_back({{.readBack = true}, method_->capture(false)});
  position_ = checkpoint_.current.iteration;
  nextPoint_ = 0;
  slice_ = 1;
  lastThorough_ = Clock::now();
}

void Driver::createEngines() {
  const EngineChoice choice = recovery_.choice();
  if (choice.length != engineChoice_.length || choice.legacy != engineChoice_.legacy) engines_.clear();
  engineChoice_ = choice;
  if (engines_.empty()) {
    engines_.push_back(hooks_.backend.create(record_.exponent, choice));
    record_.fftLength = engine()->length();
    if (recovery_.skipOutgrownLength()) return createEngines();
    const std::string length = record_.fftLength == 0 ? "" : "FFT: " + formatLength(record_.fftLength) + ", ";
    log_.write(fmt::format("{} {}{}", record_.exponent, length, engine()->description()));
  }
  if (recovery_.twin() && engines_.size() == 1) {
    engines_.push_back(
        (hooks_.twinBackend ? *hooks_.twinBackend : hooks_.backend).create(record_.exponent, choice));
    log_.write(
        fmt::format("{} twin run at another shift: {}", record_.exponent, engines_.back()->description()));
  }
}

void Driver::enqueueSlice() {
  const u64 horizon = std::min<u64>(end_, nextMultiple(position_, settings_.saveStep));
  if (nextPoint_ <= position_)
    nextPoint_ = points_ ? points_->nextAfter(position_).value_or(UINT32_MAX) : UINT32_MAX;
  u64 pause = std::min({horizon, nextMultiple(position_, settings_.logStep), u64{nextPoint_}});
  const auto injection = injections_.upper_bound(position_);
  const bool injectNow = injection != injections_.end() && injection->first == position_ + 1;
  if (injection != injections_.end()) pause = std::min<u64>(pause, injection->first - (injectNow ? 0 : 1));

  const Clock::time_point start = Clock::now();
  const u32 allowed = method_->prepare(slice_, static_cast<u32>(horizon));
  const u32 count = std::min(allowed, static_cast<u32>(pause - position_));
  if (count != 0) {
    if (injectNow) {
      log_.write(fmt::format("{} injecting a fault into iteration {}", record_.exponent, injection->first));
      engine()->inject(injections_.extract(injection).mapped());
    }
    method_->advance(count);
    position_ += count;
  }

  // Engines block once they are a little ahead of the device, so the time of a call follows the device's.
  const Clock::time_point now = Clock::now();
  if (now - start > 2 * sliceTime) {
    slice_ = (slice_ + 1) / 2;
  } else if (now - start < sliceTime && (count == slice_ || count == 0)) {
    slice_ = std::min(2 * slice_, largestSlice);
  }
  if (now - lastReport_ >= reportInterval) {
    lastReport_ = now;
    hooks_.progress({position_, record_.total, static_cast<double>(record_.nanosecondsPerIteration) / 1e9});
  }
  if (count != 0) markIfDue();
}

void Driver::markIfDue() {
  const Clock::time_point now = Clock::now();
  Purposes purposes = {
      .logLine = position_ % settings_.logStep == 0 || position_ == end_,
      .save = now - lastSave_ >= settings_.saveInterval,
      .permanent = settings_.saveStep != 0 && position_ % settings_.saveStep == 0,
      .proofPoint = position_ == nextPoint_,
  };
  purposes.thorough = purposes.save || purposes.permanent || purposes.proofPoint || position_ == end_ ||
                      method_->checkDue() || now - lastThorough_ >= thoroughInterval;
  if (purposes.save) lastSave_ = now;
  if (purposes.thorough) lastThorough_ = now;
  if (purposes.thorough || purposes.logLine)
    marks_.push_back({purposes, method_->capture(purposes.thorough)});
}

// Acts on the findings that are ready, and with `wait` on at least one.
void Driver::collect(bool wait) {
  while (!marks_.empty() && (wait || marks_.front().finding.wait_for(0s) == std::future_status::ready)) {
    Mark mark = std::move(marks_.front());
    marks_.pop_front();
    accept(mark.purposes, mark.finding.get());
    wait = false;
  }
  if (audit_ && audit_->ready()) endAudit();
}

void Driver::accept(const Purposes& purposes, Finding finding) {
  TestState& current = checkpoint_.current;
  if (purposes.engineCheck) finding.state = current;
  if (purposes.readBack) {
    finding.require(*finding.state.residue == *current.residue, Symptom::mismatch);
    progress_.restart(finding);
  }
  if (finding.symptom) {
    if (record_.kind == TestKind::prp && !purposes.engineCheck) progress_.note(finding, true);
    return rollBack(finding);
  }
  if (purposes.engineCheck || purposes.readBack) return;

  const TestState& state = finding.state;
  progress_.note(finding, purposes.logLine);
  recovery_.noteHealthy(state.iteration);
  if (!purposes.thorough || state.iteration == current.iteration) return;
  if (record_.kind == TestKind::lucasLehmer && state.iteration == record_.total) {
    last_ = state;
    return;
  }

  current = state;
  if (finding.verified) checkpoint_.verified = state;
  if (purposes.proofPoint)
    writes_.add([points = points_, state] { points->save(state.iteration, *state.residue); });
  if (purposes.save) saveInBackground(false);
  if (purposes.permanent) saveInBackground(true);
  if (record_.kind != TestKind::lucasLehmer) return;

  if (record_.total - state.iteration >= lastStretch) {
    beforeLastStretch_ = state;
    if (!audit_ && Clock::now() - lastAudit_ >= settings_.jacobiInterval) startAudit(state);
  }
  if (recovery_.twin() && engines_.size() == 1) {
    marks_.clear();
    method_.reset();
  }
}

void Driver::rollBack(const Finding& finding) {
  marks_.clear();
  method_.reset();
  last_ = {};
  if (discreditsUnverified(*finding.symptom)) {
    checkpoint_.current = beforeLastStretch_ = checkpoint_.verified;
    audit_.reset();
  }
  recovery_.noteFault(finding, checkpoint_.current.iteration);
  saveInBackground(false);
}

void Driver::startAudit(const TestState& state) {
  audited_ = state;
  lastAudit_ = Clock::now();
  audit_.emplace([verified = checkpoint_.verified, state,
                  limit = settings_.replayLimit](const std::stop_token& abandoned) {
    return auditLucasLehmer(verified, state, limit, abandoned);
  });
}

// Acts on an audit that is ready, and says whether it passed.
bool Driver::endAudit() {
  const std::optional<Symptom> symptom = audit_->take();
  audit_.reset();
  const TestState state = std::exchange(audited_, {});
  if (!symptom) {
    checkpoint_.verified = state;
    log_.write(fmt::format("{} Jacobi check passed at iteration {}", record_.exponent, state.iteration));
    return true;
  }
  if (state.iteration == checkpoint_.verified.iteration) {
    throw DamagedCheckpoint("the residue that it gives as verified fails the Jacobi check");
  }
  rollBack({.state = state, .symptom = symptom});
  if (checkpoint_.verified.iteration != 0) startAudit(checkpoint_.verified);
  return false;
}

// Turns `last_` into the result, or leaves the test where it must go on from.
bool Driver::concludeLucasLehmer() {
  const TestState last = std::exchange(last_, {});
  const auto stopped = [this] { return stopRequested(); };
  const bool zero = last.residue->value() == 0;
  const bool confirming = confirmationOffset_ != 0;
  method_.reset();
  audit_.reset();

  // No state of the device, zeroed or frozen, can fake two residues of which one follows from the other.
  BackgroundTask<bool> follows([before = checkpoint_.current.residue, last](const std::stop_token&) {
    return isLucasLehmerStep(*before, *last.residue);
  });
  if (!follows.wait(stopped)) return false;
  if (!follows.take()) {
    rollBack({.state = last, .symptom = zero ? Symptom::stuck : Symptom::mismatch});
    return false;
  }
  if (confirming && !zero) {
    rollBack({.state = last, .symptom = Symptom::replay});
    return false;
  }

  if (!confirming) {
    log_.write(fmt::format("{} running the Jacobi check of the result", record_.exponent));
    startAudit(zero ? beforeLastStretch_ : checkpoint_.current);
    if (!audit_->wait(stopped) || !endAudit()) return false;
  }
  if (zero && !confirming) {
    checkpoint_.current = checkpoint_.verified;
    confirmationOffset_ = randomShift(record_.exponent);
    saveInBackground(false);
    log_.write(fmt::format("{} ends in zero: confirming that from iteration {} at another shift",
                           record_.exponent, checkpoint_.current.iteration));
    return false;
  }
  checkpoint_.current = checkpoint_.verified = last;
  return true;
}

bool Driver::stopRequested() {
  stopping_ = stopping_ || hooks_.stopRequested();
  return stopping_;
}

// A later run would not know that a zero was seen, so a fault in the confirmation must not reach a file.
Checkpoint Driver::toSave() const {
  Checkpoint saved = checkpoint_;
  if (confirmationOffset_ != 0) saved.current = saved.verified;
  stamp(saved.record);
  return saved;
}

void Driver::saveInBackground(bool permanent) {
  if (permanent && confirmationOffset_ != 0) return;
  writes_.add([folder = &folder_, log = log_, saved = toSave(), permanent] {
    try {
      permanent ? folder->savePermanently(saved) : folder->save(saved);
    } catch (const FileError& error) {
      log.error(saveFailure(saved, error));
    }
  });
}

}  // namespace gpuowl
