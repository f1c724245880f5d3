// A job's engine, with what follows from each fault: it is counted and logged, and the work goes on from its
// last good state on a new engine, which may have a longer transform or the plain kernels; or not at all.
// Tests, proofs, imports and factoring all recover through this.
#pragma once

#include <array>
#include <map>

#include "run/health.h"
#include "store/engine_history.h"
#include "work/work_kind.h"

namespace gpuowl {

// Thrown out of work on the device to have it done again.
struct Unhealthy {
  Health health;
};

// A stretch of work, by positions that grow as it goes on, such as iterations.
struct Span {
  u64 from = 0;  // the good state to go back to
  u64 to = 0;
};

// A driver takes some seconds over a reset: waits longer with each failure, or until a stop.
void awaitReset(const Workbench& bench, u32 failures);

// For the thread that runs the task.
class CheckedEngine {
 public:
  // Keeps the counts and its lasting decisions in `history`, which must outlive it, as must `bench`.
  CheckedEngine(const Workbench& bench, u32 exponent, EngineChoice choice, EngineHistory& history, Log log);

  // Created when it is first needed, and again after each fault: its registers are then gone, and earlier
  // references dangle. Lane 1 is the second run of a twin. Throws InputError or RunError.
  Engine& lane(u32 index);
  Engine* operator->() { return &lane(0); }
  u32 exponent() const { return exponent_; }
  const Workbench& bench() const { return bench_; }
  // From now on just one lane works in integers: lane 1, unless lane 0 was asked to.
  void mixLanes() { mixed_ = true; }
  // From now on its engines have at least that length, if they have that type.
  void lengthen(Transform transform);
  // Frees the device's memory.
  void release() { engines_ = {}; }

  // Runs `work` until it gets through without Unhealthy or a failure of the device, and returns what it does.
  // After a fault it finds a new engine, whose registers it must write again. `what` names it for the log.
  // Throws DeviceFailure if faults keep coming.
  template <class Work>
  auto attempt(std::string_view what, Work work) {
    const Span span = {UINT64_MAX, 0};
    while (true) {
      try {
        auto value = work();
        noteHealthy(span.to);
        restarts_.erase(span.from);
        return value;
      } catch (const Unhealthy& unhealthy) {
        noteFault(unhealthy.health, span, "in " + std::string(what), "Doing it again");
      } catch (const RunError&) {
        survive(span.from);
      }
    }
  }
  // For use within that work: waits for the value, and throws Unhealthy rather than give a doubtful one.
  Residue read(Engine::Register source);

  // The rest is for work that judges its readings itself, while the device goes on. All its pending readings
  // must be dropped before the first two, which end the engines and throw DeviceFailure after several
  // failures to get on from one state.

  // The log says "error WHERE: SYMPTOM. NEXT".
  void noteFault(const Health& health, Span span, std::string_view where, std::string_view next);
  // Call it while handling a RunError. Returns if that came from the device, as after a reset, and the work
  // is to go on from `from`; else throws it on.
  void survive(u64 from);
  void noteHealthy(u64 position);

 private:
  void create(u32 index);
  bool growLength(Transform transform);
  void countRestart(u64 from, std::string_view cause);
  void say(std::string_view text) const;

  const Workbench& bench_;
  u32 exponent_;
  EngineChoice choice_;
  EngineHistory& history_;
  Log log_;
  bool mixed_ = false;
  bool hasWorked_ = false;  // an engine could be created
  // For each number type, the length to ask for instead of the chosen one, or 0.
  std::array<u32, numberTypes.size()> grownLengths_{};
  std::array<std::unique_ptr<Engine>, 2> engines_;
  std::array<std::string, 2> announced_;
  std::map<u64, u32> restarts_;    // by the position returned to
  std::optional<u64> roundOffBy_;  // the position of a round-off that may yet repeat
};

}  // namespace gpuowl
