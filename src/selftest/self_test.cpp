#include "selftest/self_test.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>

#include "base/ahead.h"
#include "base/errors.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/number_system.h"
#include "selftest/references.h"

namespace gpuowl {

namespace {

// The shortest whole tests' length, one with an odd factor, and that of today's first-time tests. Each takes
// PoCL about 10 s to compile.
std::vector<u32> quickLengths(NumberType type) {
  return {shortestLengthFor(11213, type), 5 << 15, shortestLengthFor(149'447'533, type)};
}

// Each Mersenne prime's exponent is followed by the next prime, whose Mersenne number is composite.
constexpr std::array<u32, 2> quickWholeTests{11213, 11239};
constexpr std::array<u32, 8> allWholeTests{127, 131, 11213, 11239, 23209, 23227, 44497, 44501};

// Device memory, rounded up: of an engine that multiplies two registers, and of one just created.
u64 runningBytesPerWord(NumberType type) { return 16 + 4 * numberSystem(type).wordBytes(); }
constexpr u64 waitingBytesPerWord = 16;

Reading wholeLucasLehmer(Engine& engine) {
  const u32 exponent = engine.exponent();
  const u32 firstShift = exponent / 3;
  engine.write(0, Residue(exponent, 4).shifted(firstShift));
  const u32 lastShift = engine.squareMinusTwo(0, exponent - 2, firstShift);
  Reading reading = engine.read(0).get();
  reading.value = reading.value.unshifted(lastShift);
  return reading;
}

std::string tableLine(std::string_view length, std::string_view exponent, std::string_view steps,
                      std::string_view res64, std::string_view error, std::string_view result) {
  return fmt::format("{:>13} {:>10} {:>6}  {:16}  {:>9}  {}", length, exponent, steps, res64, error, result);
}

class SelfTest {
 public:
  SelfTest(Backend& backend, const SelfTestSettings& settings, const Log& log)
      : backend_(backend), settings_(settings), log_(log) {}

  SelfTestVerdict run() {
    log_.write(tableLine("FFT", "exponent", "steps", "res64", "round-off", "result"));
    std::vector<Transform> transforms;
    for (const NumberType type : settings_.types) {
      const std::vector<u32> quick = quickLengths(type);
      for (const u32 length : settings_.quick ? std::span(quick) : lengthsOf(type))
        transforms.push_back({type, length});
    }
    checkTransforms(transforms);
    for (const u32 exponent : settings_.quick ? std::span<const u32>(quickWholeTests) : allWholeTests) {
      attempt(fmt::format("whole test of {}", exponent), [&] { checkWholeTest(exponent); });
    }
    for (const ExtraCheck& check : settings_.extraChecks) {
      attempt(check.name, [&] { log_.write(check.name + ": " + count(check.run() ? "" : "wrong result")); });
    }
    return conclude();
  }

 private:
  // Only one engine runs at a time. Those that follow are compiled meanwhile, as far as memory allows.
  void checkTransforms(const std::vector<Transform>& transforms) {
    u64 mostAhead = transforms.size();
    for (const auto [type, length] : transforms) {
      const u64 running = runningBytesPerWord(type);
      mostAhead = std::min(
          mostAhead, (std::max(settings_.deviceMemory / length, running) - running) / waitingBytesPerWord);
    }
    Ahead<std::unique_ptr<Engine>> firstEngines(
        transforms.size(), [&](size_t index) { return engineFor(referencesOf(transforms[index]).at(0)); },
        mostAhead);
    for (const Transform transform : transforms) {
      attempt("FFT " + formatTransform(transform), [&] {
        std::unique_ptr<Engine> engine;
        try {
          engine = firstEngines.next();
        } catch (const InputError& refusal) {
          ++skipped_;
          log_.write(fmt::format("{:>13}  skipped: {}", formatTransform(transform), refusal.what()));
          return;
        }
        for (const Reference& reference : referencesOf(transform)) {
          if (!engine) engine = engineFor(reference);
          const Reading reading = perform(*engine, reference.exercise);
          engine.reset();
          report(transform, reference.exercise.steps, reading,
                 fingerprint(reading.value) == reference.fingerprint, "");
        }
      });
    }
  }

  // Throws InputError if the length does not fit the device.
  std::unique_ptr<Engine> engineFor(const Reference& reference) const {
    const auto [type, length] = reference.transform;
    const u64 bytes = length * (runningBytesPerWord(type) + waitingBytesPerWord);
    if (bytes > settings_.deviceMemory) {
      throw InputError(fmt::format("checking it needs {} MB of device memory", bytes >> 20));
    }
    return backend_.create(reference.exponent, {length, settings_.legacy, type});
  }

  void checkWholeTest(u32 exponent) {
    const Residue exact = wholeLucasLehmer(*makeGmpEngine(exponent)).value;
    for (const NumberType type : settings_.types) {
      const std::unique_ptr<Engine> engine = backend_.create(exponent, {0, settings_.legacy, type});
      const Reading reading = wholeLucasLehmer(*engine);
      report(engine->transform(), exponent - 2, reading, reading.value == exact,
             exact.value() == 0 ? " (whole test: prime)" : " (whole test: composite)");
      if (engine->length() == 0) return;
    }
  }

  void attempt(const std::string& name, const std::function<void()>& check) {
    stopped_ = stopped_ || settings_.stopRequested();
    if (stopped_) return;
    try {
      check();
    } catch (const std::exception& error) {
      log_.write(name + ": " + count(fmt::format("stopped by an error: {}", error.what())));
    }
  }

  void report(Transform transform, u32 steps, const Reading& reading, bool matches, std::string_view note) {
    const std::string_view failure = reading.stalled      ? "a wait between groups ran out"
                                     : reading.damaged    ? "the device's memory changed"
                                     : !reading.healthy() ? "too much round-off"
                                     : !matches           ? "wrong residue"
                                                          : "";
    log_.write(tableLine(transform.length == 0 ? "GMP" : formatTransform(transform),
                         std::to_string(reading.value.exponent()), std::to_string(steps),
                         fmt::format("{:016x}", reading.value.res64()),
                         fmt::format("{:.3f}", reading.roundOff), count(failure).append(note)));
  }

  // Counts one check, which passed if `failure` is empty, and returns its entry for the table.
  std::string count(std::string_view failure) {
    ++checks_;
    if (failure.empty()) return "ok";
    ++failures_;
    return fmt::format("FAILED, {}", failure);
  }

  SelfTestVerdict conclude() const {
    if (failures_ > 0) {
      log_.error(fmt::format("Self-test FAILED: {} of {} checks. Do not trust results from this device.",
                             failures_, checks_));
      return SelfTestVerdict::failed;
    }
    if (stopped_) {
      log_.write(fmt::format("Self-test stopped after {} checks, without a verdict", checks_));
      return SelfTestVerdict::stopped;
    }
    log_.write(
        fmt::format("Self-test passed: {} checks{}", checks_,
                    skipped_ > 0 ? fmt::format("; lengths that do not fit the device: {}", skipped_) : ""));
    return SelfTestVerdict::passed;
  }

  Backend& backend_;
  const SelfTestSettings& settings_;
  const Log& log_;
  u32 checks_ = 0;
  u32 failures_ = 0;
  u32 skipped_ = 0;
  bool stopped_ = false;
};

}  // namespace

SelfTestVerdict runSelfTest(Backend& backend, const SelfTestSettings& settings, const Log& log) {
  return SelfTest(backend, settings, log).run();
}

}  // namespace gpuowl
