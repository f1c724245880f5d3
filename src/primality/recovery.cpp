#include "primality/recovery.h"

#include <fmt/core.h>

#include "engine/lengths.h"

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

}  // namespace

std::string_view describe(Symptom symptom) {
  switch (symptom) {
    case Symptom::roundOff:
      return "round-off above 0.4";
    case Symptom::invalid:
      return "data that is not a number (NaN)";
    case Symptom::stall:
      return "a wait on the device that ran out";
    case Symptom::stuck:
      return "a residue stuck at 0, 2 or -2";
    case Symptom::mismatch:
      return "two computations of one residue that differ";
    case Symptom::miscomputed:
      return "squarings of a random residue that differ from GMP's";
    case Symptom::jacobi:
      return "a failed Jacobi check";
    case Symptom::replay:
      return "a residue that differs from GMP's";
    default:
      return "a failed Gerbicz check";
  }
}

bool discreditsUnverified(Symptom symptom) {
  return symptom == Symptom::jacobi || symptom == Symptom::replay || symptom == Symptom::gerbicz;
}

Recovery::Recovery(TestRecord& record, const TestSettings& settings, Backend& backend, Log log)
    : record_(record),
      // The Gerbicz check leaves nothing for a twin to find.
      twinMode_(record.kind == TestKind::lucasLehmer ? settings.twin : TwinMode::never),
      backend_(backend),
      log_(std::move(log)),
      choice_(settings.engine) {}

bool Recovery::twin() const {
  return twinMode_ == TwinMode::always || (twinMode_ == TwinMode::afterFault && record_.twin);
}

bool Recovery::skipOutgrownLength() {
  if (choice_.length != 0 || record_.fftLength == 0 || record_.fftLength > record_.outgrownLength)
    return false;
  choice_.length =
      backend_.longerLength(record_.exponent, {NumberType::fp64, record_.outgrownLength}).value_or(0);
  return choice_.length != 0;
}

void Recovery::noteFault(const Finding& finding, u32 restartAt) {
  const Symptom symptom = *finding.symptom;
  ++counterOf(symptom, record_.errors);
  log_.error(fmt::format("{} error by iteration {}: {}{}. Going back to iteration {}", record_.exponent,
                         finding.state.iteration, describe(symptom),
                         symptom == Symptom::roundOff ? fmt::format(" ({:.3f})", finding.roundOff) : "",
                         restartAt));

  bool changedPlan = false;
  if (symptom == Symptom::roundOff) {
    changedPlan = roundOffBy_ && growLength();
    roundOffBy_ = finding.state.iteration;
  } else if (symptom == Symptom::stall || symptom == Symptom::miscomputed) {
    changedPlan = leaveFastPath();
  } else {
    // No need to see whether it repeats: the work done again deserves the twin most, and a fault that does
    // repeat ends the run.
    distrustHardware();
  }

  if (changedPlan) {
    restarts_.clear();
    roundOffBy_.reset();
  } else if (++restarts_[restartAt] >= mostRestarts) {
    throw RunError(
        fmt::format("the test of {} failed {} times after iteration {}, last with {}. The good checkpoints "
                    "are kept; check "
                    "the device, its clocks and its driver",
                    record_.exponent, mostRestarts, restartAt, describe(symptom)));
  }
}

void Recovery::noteHealthy(u32 iteration) {
  if (!roundOffBy_ || iteration < *roundOffBy_) return;
  roundOffBy_.reset();
  distrustHardware();
}

bool Recovery::growLength() {
  const std::optional<u32> longer =
      backend_.longerLength(record_.exponent, {NumberType::fp64, record_.fftLength});
  if (!longer) return false;
  ++record_.errors.repeated;
  record_.outgrownLength = std::max(record_.outgrownLength, record_.fftLength);
  choice_.length = *longer;
  say("the round-off repeats: moving to the longer FFT " + formatLength(*longer));
  return true;
}

bool Recovery::leaveFastPath() {
  if (choice_.legacy) return false;
  choice_.legacy = true;
  say("going on with the plain kernels, as -legacy does");
  return true;
}

void Recovery::distrustHardware() {
  if (record_.twin || record_.kind != TestKind::lucasLehmer) return;
  record_.twin = true;
  if (twinMode_ != TwinMode::afterFault) return;
  say("the hardware looks unreliable: the rest of this test runs as a twin, at half the speed (-notwin "
      "declines)");
}

void Recovery::say(std::string_view text) const { log_.write(fmt::format("{} {}", record_.exponent, text)); }

}  // namespace gpuowl
