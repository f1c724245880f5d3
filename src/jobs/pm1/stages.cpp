#include "jobs/pm1/stages.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.h"
#include "jobs/pm1/stage_one.h"
#include "jobs/pm1/stage_two.h"
#include "run/gerbicz.h"

namespace gpuowl::pm1 {

namespace {

using namespace std::chrono_literals;

constexpr auto defaultSaveInterval = 10min;
// The most work that a round-off error wastes before it is seen.
constexpr auto readingInterval = 5s;
constexpr auto reportInterval = 100ms;

}  // namespace

Stages::Stages(Checkpoint& checkpoint, const mpz_class& power, CheckedEngine& engine, u64 memoryBytes,
               const JobSettings& settings, u64 limit, Log log, std::function<void()> save)
    : checkpoint_(checkpoint),
      power_(power),
      engine_(engine),
      memoryBytes_(memoryBytes),
      settings_(settings),
      log_(std::move(log)),
      save_(std::move(save)),
      limit_(limit),
      lastSave_(Clock::now()) {
  // The last iteration is followed by a check.
  if (limit_ >= checkpoint.length()) limit_ = UINT64_MAX;
  for (const Injection& injection : settings.injections) {
    if (injection.iteration > checkpoint.position()) injections_[injection.iteration] = injection.fault;
  }
}

void Stages::advance() {
  recovering([&] {
    if (!stage_) startStage();
    feed();
    const bool saveDue = Clock::now() - lastSave_ >= settings_.saveInterval.value_or(defaultSaveInterval);
    if (!saveDue && !stage_->checkDue()) return watchHealth();
    takeState();
    if (!saveDue && stage_) return;
    lastSave_ = Clock::now();
    save_();
  });
}

void Stages::capture() {
  if (stage_) recovering([&] { takeState(); });
}

void Stages::recovering(const std::function<void()>& work) {
  const auto dropStage = [&] {
    health_ = {};
    probed_ = false;
    stage_.reset();
  };
  try {
    work();
  } catch (const Unhealthy& unhealthy) {
    const u64 reached = position();
    dropStage();
    if (discreditsUnverified(*unhealthy.health.symptom)) checkpoint_.state.dropUnverified();
    engine_.noteFault(unhealthy.health, {checkpoint_.position(), reached},
                      fmt::format("by iteration {} of P-1", reached),
                      fmt::format("Going back to iteration {}", checkpoint_.position()));
    save_();
  } catch (const RunError&) {
    dropStage();
    engine_.survive(checkpoint_.position());
    // OpenCL does not tell how much memory is free, nor reliably that a lack of it was the cause.
    memoryBytes_ -= std::min(memoryBytes_, std::exchange(tableBytes_, 0) / 2);
  }
}

void Stages::startStage() {
  Engine& engine = engine_.lane(0);
  const u32 exponent = engine.exponent();
  const Bounds bounds = checkpoint_.bounds;
  const u32 interval = gerbiczInterval(checkpoint_.history.errors, static_cast<u32>(checkpoint_.position()));
  if (!std::exchange(probed_, true)) health_ = checkEngine(engine, true);
  if (!checkpoint_.stageOneDone()) {
    log_.write(
        fmt::format("{} P1 B1={}, B2={}; {} bits", exponent, bounds.b1, bounds.b2, checkpoint_.stageOneBits));
    stage_ = startStageOne(engine, power_, checkpoint_.checkBlock, checkpoint_.state, interval);
  } else {
    const u64 capacity = std::max<u64>(tableCapacity(engine, memoryBytes_), 1);
    const PairingShape shape = chooseShape(checkpoint_.state.covered, bounds.b2, capacity);
    tableBytes_ = shape.entries * engine.operandBytes();
    memoryBytes_ = std::min(memoryBytes_, stageTwoBytes(engine, shape.entries));
    log_.write(fmt::format("{} P2 from {} to {}, in steps of {} with a table of {} residues ({} MB)",
                           exponent, checkpoint_.state.covered, bounds.b2, shape.stride, shape.entries,
                           divideUp(tableBytes_, 1 << 20)));
    stage_ = startStageTwo(engine, bounds, shape, checkpoint_.state, interval);
  }
  slice_ = {};
  lastLine_ = lastReading_ = Clock::now();
  lastLinePosition_ = position();
}

void Stages::feed() {
  const u64 before = position();
  u64 horizon = std::min(limit_, (before / settings_.logStep + 1) * settings_.logStep);
  if (!injections_.empty() && injections_.begin()->first <= before + 1) {
    const auto injection = injections_.extract(injections_.begin());
    log_.write(fmt::format("{} injecting a fault into iteration {}", engine_.exponent(), injection.key()));
    engine_->inject(injection.mapped());
  }
  if (!injections_.empty()) horizon = std::clamp(injections_.begin()->first - 1, before + 1, horizon);

  const Clock::time_point start = Clock::now();
  const bool whole = stage_->advance(slice_.length(), horizon);
  slice_.adapt(Clock::now() - start, whole);
  report(before);
}

void Stages::watchHealth() {
  if (health_.valid()) {
    if (health_.wait_for(0s) != std::future_status::ready) return;
    if (const Health health = health_.get(); health.symptom) throw Unhealthy{health};
  }
  if (Clock::now() - lastReading_ < readingInterval) return;
  lastReading_ = Clock::now();
  health_ = std::async(std::launch::async, [reading = engine_->read(0)]() mutable {
    Health health;
    health.receive(reading);
    return health;
  });
}

// Ends the stage if it is done.
void Stages::takeState() {
  Health health = health_.valid() ? health_.get() : Health();
  State state = stage_->capture(health);
  if (health.symptom) throw Unhealthy{health};

  const bool wasInStageOne = !checkpoint_.stageOneDone();
  checkpoint_.state = std::move(state);
  engine_.noteHealthy(checkpoint_.position());
  if (!(wasInStageOne ? checkpoint_.stageOneDone() : checkpoint_.stagesDone())) return;
  stage_.reset();
  log_.write(fmt::format("{} stage {} of P-1 is done and has passed its checks", engine_.exponent(),
                         wasInStageOne ? 1 : 2));
}

// AutoPrimeNet reads these lines.
void Stages::report(u64 before) {
  const Clock::time_point now = Clock::now();
  const u64 reached = position();
  const u64 length = checkpoint_.length();
  const u64 bits = checkpoint_.stageOneBits;
  if (now - lastReport_ >= reportInterval) {
    lastReport_ = now;
    engine_.bench().progress(checkpoint_.progressAt(reached));
  }
  const bool atEnd = reached == bits || reached == length || reached >= limit_;
  if (reached == before || (reached / settings_.logStep == before / settings_.logStep && !atEnd)) return;

  const std::chrono::nanoseconds elapsed = now - std::exchange(lastLine_, now);
  const u64 nanoseconds =
      static_cast<u64>(elapsed.count()) / (reached - std::exchange(lastLinePosition_, reached));
  checkpoint_.nanosecondsPerIteration = nanoseconds;
  const auto percent = [](u64 part, u64 whole) {
    return 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  };
  const std::string progress = reached <= bits
                                   ? fmt::format("P1 {} {:.2f}%", reached, percent(reached, bits))
                                   : fmt::format("P2 {}/{}: {:.2f}%", reached - bits, length - bits,
                                                 percent(reached - bits, length - bits));
  log_.write(fmt::format("{} {} {} us/it; ETA {}", engine_.exponent(), progress, (nanoseconds + 500) / 1000,
                         formatDuration(checkpoint_.progressAt(reached).secondsLeft)));
}

}  // namespace gpuowl::pm1
