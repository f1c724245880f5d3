#include "run/checked_engine.h"

#include <fmt/core.h>

#include <utility>

#include "base/system.h"
#include "engine/lengths.h"
#include "store/checked_header.h"

namespace gpuowl {

namespace {

constexpr u32 mostRestarts = 5;

u32& counterOf(Symptom symptom, ErrorCounts& errors) {
  switch (symptom) {
    case Symptom::roundOff:
      return errors.roundOff;
    case Symptom::invalid:
      return errors.invalid;
    case Symptom::stall:
      return errors.stall;
    case Symptom::memory:
      return errors.memory;
    case Symptom::stuck:
      return errors.stuck;
    case Symptom::jacobi:
      return errors.jacobi;
    case Symptom::gerbicz:
      return errors.gerbicz;
    default:
      return errors.mismatch;
  }
}

size_t indexOf(NumberType type) { return static_cast<size_t>(type); }

}  // namespace

void awaitReset(const Workbench& bench, u32 failures) {
  for (u32 tenths = 20 * failures; tenths > 0 && !bench.stopRequested(); --tenths) {
    sleepFor(std::chrono::milliseconds(100));
  }
}

CheckedEngine::CheckedEngine(const Workbench& bench, u32 exponent, EngineChoice choice,
                             EngineHistory& history, Log log)
    : bench_(bench), exponent_(exponent), choice_(choice), history_(history), log_(std::move(log)) {}

Engine& CheckedEngine::lane(u32 index) {
  if (!engines_.at(index)) create(index);
  return *engines_[index];
}

void CheckedEngine::create(u32 index) {
  EngineChoice choice = choice_;
  if (mixed_) choice.type = choice.type.value_or(NumberType::fp64);
  if (mixed_ && index == 1) {
    choice.type = choice.type == NumberType::integer ? NumberType::fp64 : NumberType::integer;
    // A length that the user gave is the first lane's, and need not suit the other type.
    choice.length = 0;
  }
  Backend& backend = bench_.backend(choice, index);
  std::unique_ptr<Engine> engine = backend.create(exponent_, choice);
  hasWorked_ = true;

  // Only now is it known which type the backend prefers.
  const Transform preferred = engine->transform();
  u32 longer = grownLengths_[indexOf(preferred.type)];
  const Transform outgrown = {preferred.type, history_.outgrownLengths[indexOf(preferred.type)]};
  if (longer == 0 && choice.length == 0 && preferred.length != 0 && preferred.length <= outgrown.length) {
    longer = backend.longerLength(exponent_, outgrown).value_or(0);
  }
  if (longer > preferred.length) {
    choice.type = preferred.type;
    choice.length = longer;
    engine.reset();
    engine = backend.create(exponent_, choice);
  }

  if (index == 0) history_.last = engine->transform();
  const std::string length = engine->length() == 0 ? "" : formatLength(engine->length()) + ", ";
  const std::string label = index == 1 ? "twin run at another shift: " : length.empty() ? "" : "FFT: ";
  const std::string line = label + length + engine->description();
  if (std::exchange(announced_[index], line) != line) say(line);
  engines_[index] = std::move(engine);
}

void CheckedEngine::lengthen(Transform transform) {
  grownLengths_[indexOf(transform.type)] = transform.length;
  release();
}

Residue CheckedEngine::read(Engine::Register source) {
  Health health;
  Residue value = health.receive(lane(0).read(source).get());
  if (health.symptom) throw Unhealthy{health};
  return value;
}

void CheckedEngine::noteFault(const Health& health, Span span, std::string_view where,
                              std::string_view next) {
  const Symptom symptom = *health.symptom;
  const Transform transform = engines_.at(health.lane) ? engines_[health.lane]->transform() : history_.last;
  // A damaged table would repeat any symptom, and so pass for a length that is too short.
  release();
  log_.error(fmt::format("{} {} {}: {}{}. {}", exponent_, symptom == Symptom::stall ? "hold-up" : "error",
                         where, describe(symptom),
                         symptom == Symptom::roundOff ? fmt::format(" ({:.3f})", health.roundOff) : "",
                         next));

  const bool repeats = symptom == Symptom::roundOff && roundOffBy_;
  if (!repeats) ++counterOf(symptom, history_.errors);
  bool changedPlan = false;
  if (symptom == Symptom::roundOff) {
    changedPlan = repeats && growLength(transform);
    roundOffBy_ = span.to;
  } else if (symptom == Symptom::stall || symptom == Symptom::miscomputed) {
    changedPlan = !std::exchange(choice_.legacy, true);
    if (changedPlan) say("going on with the plain kernels, as -legacy does");
  } else {
    history_.unreliable = true;
  }

  if (!changedPlan) return countRestart(span.from, describe(symptom));
  restarts_.clear();
  roundOffBy_.reset();
}

void CheckedEngine::survive(u64 from) {
  try {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const DamagedCheckpoint&) {
    throw;
  } catch (const DeviceFailure&) {
    throw;
  } catch (const RunError& error) {
    if (!hasWorked_) throw DeviceFailure(error.what());
    const bool wasCreating = !engines_[0];
    release();
    log_.error(fmt::format("{} the device failed: {}. Starting it again", exponent_, error.what()));
    countRestart(from, error.what());
    if (wasCreating) awaitReset(bench_, restarts_[from]);
  }
}

void CheckedEngine::noteHealthy(u64 position) {
  if (!roundOffBy_ || position < *roundOffBy_) return;
  roundOffBy_.reset();
  history_.unreliable = true;
}

bool CheckedEngine::growLength(Transform transform) {
  const std::optional<u32> longer = bench_.backend(choice_, 0).longerLength(exponent_, transform);
  if (!longer) return false;
  ++history_.errors.repeated;
  u32& outgrown = history_.outgrownLengths[indexOf(transform.type)];
  outgrown = std::max(outgrown, transform.length);
  lengthen({transform.type, *longer});
  say("the round-off repeats, so the hardware is not at fault: moving to the longer FFT " +
      formatLength(*longer));
  return true;
}

void CheckedEngine::countRestart(u64 from, std::string_view cause) {
  if (++restarts_[from] < mostRestarts) return;
  throw DeviceFailure(fmt::format(
      "the work on {} failed {} times at one place, last with: {}. The good checkpoints are kept; "
      "check the device, its clocks and its driver",
      exponent_, mostRestarts, cause));
}

void CheckedEngine::say(std::string_view text) const { log_.write(fmt::format("{} {}", exponent_, text)); }

}  // namespace gpuowl
