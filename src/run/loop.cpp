#include "run/loop.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpuowl {

namespace {

using namespace std::chrono_literals;

// The most work that a fault seen at once can undo. A thorough reading costs the device about 3 ms at 149M.
constexpr auto thoroughInterval = 20s;
constexpr auto defaultSaveInterval = 10min;
constexpr auto reportInterval = 100ms;
// Enough to keep the device busy; each holds residues in memory.
constexpr size_t mostPendingMarks = 3;

// The first multiple of `step` above `iteration`, or never for a step of 0.
u64 nextMultiple(u32 iteration, u32 step) {
  return step == 0 ? UINT64_MAX : (u64{iteration} / step + 1) * step;
}

}  // namespace

u32 endOfRun(const Checkpoint& checkpoint, u32 last, const JobSettings& settings) {
  const u32 first = checkpoint.current.iteration;
  return first + std::min(last - first, settings.iterations.value_or(UINT32_MAX));
}

Loop::Loop(const LoopParts& parts)
    : parts_(parts),
      progress_(record(), parts.log),
      end_(std::max(parts.end, checkpoint().current.iteration)),
      saveStep_(record().choices.saveStep.value_or(0)),
      lastSave_(Clock::now()) {
  for (const Injection& injection : parts.settings.injections) {
    if (injection.iteration > checkpoint().current.iteration)
      injections_[injection.iteration] = injection.fault;
  }
}

bool Loop::run() {
  const u32 first = checkpoint().current.iteration;
  const EngineHistory before = record().history;
  if (first == record().total) return true;
  const auto hasNews = [&] {
    return toSave().current.iteration != first || record().history.errors != before.errors;
  };
  try {
    for (iterate(); last_; iterate()) {
      const Finding last = *std::exchange(last_, {});
      interrupt();
      if (!conclude(last)) continue;
      checkpoint().current = checkpoint().verified = last.state;
      writes_.finish();
      return true;
    }
  } catch (const DamagedCheckpoint&) {
    throw;  // Saving it again would only push an older, good one out.
  } catch (const ClaimLost&) {
    throw;
  } catch (const std::exception&) {
    // The device may be gone, but the last good state and the error counts are still here.
    if (hasNews()) saveInBackground();
    writes_.finish();
    throw;
  }
  writes_.finish();
  if (!hasNews()) return false;
  const Checkpoint saved = toSave();
  parts_.files.save(saved);
  log().write(
      fmt::format("{} stopped and saved at iteration {}", record().exponent, saved.current.iteration));
  return false;
}

// Until the run's last iteration has been accepted, or a stop.
void Loop::iterate() {
  for (bool more = true; more;) {
    try {
      more = step();
    } catch (const RunError&) {
      interrupt();
      engine().survive(checkpoint().current.iteration);
    }
  }
}

bool Loop::step() {
  if (!stopping_ && stopRequested() && method_ && position_ != end_) {
    marks_.push_back({{.logLine = true, .thorough = true}, method_->capture(true)});
  }
  if (!method_) {
    if (stopping_ || checkpoint().current.iteration == end_) return false;
    restartDevice();
  } else if (!stopping_ && position_ != end_) {
    enqueueSlice();
    collect(marks_.size() > mostPendingMarks);
  } else if (!marks_.empty()) {
    collect(true);
  } else {
    return false;
  }
  return true;
}

void Loop::restartDevice() {
  method_ = start();
  marks_.push_back({{.readBack = true}, method_->capture(false)});
  position_ = checkpoint().current.iteration;
  landmark_ = 0;
  slice_ = {};
  lastThorough_ = Clock::now();
}

Engine& Loop::checkedLane(u32 index, bool multiplying) {
  Engine& lane = engine().lane(index);
  marks_.push_back(
      {{.engineCheck = true},
       std::async(std::launch::async, [index, health = checkEngine(lane, multiplying)]() mutable {
         Finding finding{health.get()};
         finding.lane = index;
         return finding;
       })});
  return lane;
}

void Loop::enqueueSlice() {
  const u64 horizon = std::min<u64>(end_, nextMultiple(position_, saveStep_));
  if (landmark_ <= position_) landmark_ = nextLandmark(position_);
  u64 pause = std::min({horizon, nextMultiple(position_, parts_.settings.logStep), u64{landmark_}});
  const auto injection = injections_.upper_bound(position_);
  const bool injectNow = injection != injections_.end() && injection->first == position_ + 1;
  if (injection != injections_.end()) pause = std::min<u64>(pause, injection->first - (injectNow ? 0 : 1));

  const Clock::time_point start = Clock::now();
  const u32 allowed = method_->prepare(slice_.length(), static_cast<u32>(horizon));
  const u32 count = std::min(allowed, static_cast<u32>(pause - position_));
  if (count != 0) {
    if (injectNow) {
      log().write(fmt::format("{} injecting a fault into iteration {}", record().exponent, injection->first));
      engine()->inject(injections_.extract(injection).mapped());
    }
    method_->advance(count);
    position_ += count;
  }

  const Clock::time_point now = Clock::now();
  slice_.adapt(now - start, count == slice_.length() || count == 0);
  if (now - lastReport_ >= reportInterval) {
    lastReport_ = now;
    engine().bench().progress(progressAt(record(), position_));
  }
  if (count != 0) markIfDue();
}

void Loop::markIfDue() {
  const Clock::time_point now = Clock::now();
  Purposes purposes = {
      .logLine = position_ % parts_.settings.logStep == 0 || position_ == end_,
      .save = now - lastSave_ >= parts_.settings.saveInterval.value_or(defaultSaveInterval),
      .permanent = isKept(position_),
      .landmark = position_ == landmark_,
  };
  purposes.thorough = purposes.save || purposes.permanent || purposes.landmark || position_ == end_ ||
                      method_->checkDue() || now - lastThorough_ >= thoroughInterval;
  if (purposes.save) lastSave_ = now;
  if (purposes.thorough) lastThorough_ = now;
  if (purposes.thorough || purposes.logLine)
    marks_.push_back({purposes, method_->capture(purposes.thorough)});
}

// Acts on the findings that are ready, and with `wait` on at least one.
void Loop::collect(bool wait) {
  while (!marks_.empty() && (wait || marks_.front().finding.wait_for(0s) == std::future_status::ready)) {
    Mark mark = std::move(marks_.front());
    marks_.pop_front();
    accept(mark.purposes, mark.finding.get());
    wait = false;
  }
  poll();
}

void Loop::accept(const Purposes& purposes, Finding finding) {
  TestState& current = checkpoint().current;
  if (purposes.engineCheck) finding.state = current;
  if (purposes.readBack) {
    finding.require(*finding.state.residue == *current.residue, Symptom::mismatch);
    progress_.restart(finding);
  }
  if (finding.symptom) {
    const std::string_view tag = progressTag(true);
    if (!tag.empty() && !purposes.engineCheck) progress_.note(finding, true, tag);
    return rollBack(finding);
  }
  if (purposes.engineCheck || purposes.readBack) return;

  const TestState& state = finding.state;
  progress_.note(finding, purposes.logLine, progressTag(false));
  engine().noteHealthy(state.iteration);
  if (!purposes.thorough || state.iteration == current.iteration) return;
  if (state.iteration == record().total) {
    last_ = std::move(finding);
    return;
  }

  current = state;
  if (finding.verified) checkpoint().verified = state;
  // First, so that what the kind writes for this state is on the disk before any checkpoint of it.
  onGood(purposes.landmark);
  if (purposes.save) saveInBackground();
  if (purposes.permanent) saveInBackground(true);
}

void Loop::interrupt() {
  marks_.clear();
  method_.reset();
  last_.reset();
}

void Loop::rollBack(const Finding& finding) {
  interrupt();
  if (discreditsUnverified(*finding.symptom)) {
    checkpoint().current = checkpoint().verified;
    onDiscredited();
  }
  const u32 from = checkpoint().current.iteration;
  engine().noteFault(finding, {from, finding.state.iteration},
                     fmt::format("by iteration {}", finding.state.iteration),
                     fmt::format("Going back to iteration {}", from));
  saveInBackground();
}

bool Loop::stopRequested() {
  stopping_ = stopping_ || engine().bench().stopRequested();
  return stopping_;
}

bool Loop::isKept(u32 iteration) const { return saveStep_ != 0 && iteration % saveStep_ == 0; }

Checkpoint Loop::toSave() const {
  Checkpoint saved = checkpoint();
  if (!trustsUnverified()) saved.current = saved.verified;
  saved.record.savedAt = secondsSince1970();
  return saved;
}

void Loop::saveInBackground(bool permanent) {
  if (permanent && !trustsUnverified()) return;
  writes_.add([files = &parts_.files, saved = toSave(), permanent] { files->trySave(saved, permanent); });
}

}  // namespace gpuowl
