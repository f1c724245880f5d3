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

Stages::Stages(Checkpoint& checkpoint, const mpz_class& power, CheckedEngine& engine, Allowance allowance,
               StageTwoCosts costs, const JobSettings& settings, u64 limit, Log log,
               std::function<void()> save)
    : checkpoint_(checkpoint),
      power_(power),
      engine_(engine),
      allowance_(allowance),
      costs_(costs),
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
    noteFailure();
    save_();
  } catch (const RunError&) {
    dropStage();
    engine_.survive(checkpoint_.position());
    // OpenCL does not tell how much memory is free, nor reliably that a lack of it was the cause.
    if (const u64 table = std::exchange(tableBytes_, 0); table != 0) {
      allowance_.memoryBytes = stageBytes_ - table / 2;
    }
    noteFailure();
  }
}

// Pairing asks less of a driver and of the transform, so it may get through where the polynomial does not.
void Stages::noteFailure() {
  constexpr u32 mostFailures = 3;
  if (!std::exchange(polynomial_, false) || ++polynomialFailures_ < mostFailures) return;
  allowance_.method = Method::pairing;
  log_.write(fmt::format("{} the polynomial keeps failing: stage 2 goes on by pairing", engine_.exponent()));
}

// A longer transform is taken first, and the plan made anew for what that engine turns out to be.
StageTwoPlan Stages::planStageTwo() {
  while (true) {
    const Engine& engine = engine_.lane(0);
    Means means = meansOf(engine, engine_.bench().backend(settings_.engine, 0), allowance_, costs_);
    const auto [low, high] = std::pair(checkpoint_.state.covered, checkpoint_.bounds.b2);
    // Failures may have cut the memory below the least.
    if (!means.best(low, high)) means.tableCapacity = 1;
    const StageTwoPlan plan = means.best(low, high).value();
    polynomial_ = plan.isPolynomial();
    if (plan.longer.length == 0) return plan;
    engine_.lengthen(plan.longer);
    probed_ = false;
  }
}

void Stages::startStage() {
  const std::optional<StageTwoPlan> plan =
      checkpoint_.stageOneDone() ? std::optional(planStageTwo()) : std::nullopt;
  Engine& engine = engine_.lane(0);
  const u32 exponent = engine.exponent();
  const Bounds bounds = checkpoint_.bounds;
  const u32 interval = gerbiczInterval(checkpoint_.history.errors, static_cast<u32>(checkpoint_.position()));
  if (!std::exchange(probed_, true)) health_ = checkEngine(engine, true);
  if (!plan) {
    log_.write(
        fmt::format("{} P1 B1={}, B2={}; {} bits", exponent, bounds.b1, bounds.b2, checkpoint_.stageOneBits));
    stage_ = startStageOne(engine, power_, checkpoint_.checkBlock, checkpoint_.state, interval);
  } else {
    const auto* const polynomial = std::get_if<PolynomialShape>(&plan->shape);
    const auto* const pairing = std::get_if<PairingShape>(&plan->shape);
    const u32 entries = polynomial_ ? polynomial->entries() : pairing->entries;
    tableBytes_ = entries * engine.operandBytes();
    stageBytes_ = stageTwoBytes(engine, polynomial_ ? Method::polynomial : Method::pairing, entries);
    log_.write(fmt::format("{} P2 from {} to {} by {}, in steps of {} with {} residues ({} MB)", exponent,
                           checkpoint_.state.covered, bounds.b2, polynomial_ ? "a polynomial" : "pairing",
                           polynomial_ ? polynomial->stride : pairing->stride, entries,
                           divideUp(tableBytes_, 1 << 20)));
    stage_ = startStageTwo(engine, bounds, *plan, checkpoint_.state, interval);
  }
  slice_ = {};
  lastLine_ = lastReading_ = Clock::now();
  firstPosition_ = lastLinePosition_ = position();
}

void Stages::feed() {
  const u64 before = position();
  u64 horizon = std::min(limit_, (before / settings_.logStep + 1) * settings_.logStep);
  // Stage 1's last check is at its last iteration.
  const u64 next =
      checkpoint_.stageOneDone() ? before + 1 : std::min<u64>(before + 1, checkpoint_.stageOneBits);
  if (!injections_.empty() && injections_.begin()->first <= next) {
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
  if (state.covered != checkpoint_.state.covered) polynomialFailures_ = 0;
  checkpoint_.state = std::move(state);
  engine_.noteHealthy(checkpoint_.position());
  if (!(wasInStageOne ? checkpoint_.stageOneDone() : checkpoint_.stagesDone())) return;
  stage_.reset();
  log_.write(fmt::format("{} stage {} of P-1 is done and has passed its checks", engine_.exponent(),
                         wasInStageOne ? 1 : 2));
}

void Stages::report(u64 before) {
  const Clock::time_point now = Clock::now();
  const u64 reached = position();
  const u64 length = checkpoint_.length();
  const u64 bits = checkpoint_.stageOneBits;
  if (now - lastReport_ >= reportInterval) {
    lastReport_ = now;
    engine_.bench().progress(checkpoint_.progressAt(reached));
  }
  // The time to make a table says nothing of the speed.
  if (reached == firstPosition_) lastLine_ = now;
  const bool atEnd = reached == bits || reached == length || reached >= limit_;
  if (reached == before || (reached / settings_.logStep == before / settings_.logStep && !atEnd)) return;

  const std::chrono::nanoseconds elapsed = now - std::exchange(lastLine_, now);
  const u64 nanoseconds =
      static_cast<u64>(elapsed.count()) / (reached - std::exchange(lastLinePosition_, reached));
  checkpoint_.nanosecondsPerIteration = nanoseconds;
  const TaskProgress progress = checkpoint_.progressAt(reached);
  log_.write(fmt::format("{} {} us/it; ETA {}", stageText(engine_.exponent(), progress),
                         (nanoseconds + 500) / 1000, formatDuration(progress.secondsLeft)));
}

}  // namespace gpuowl::pm1
