#include "selftest/self_test.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>

#include "base/errors.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "selftest/ahead.h"
#include "selftest/references.h"

namespace gpuowl {

namespace {

// The whole tests' length, one with an odd factor, and that of today's first-time tests. Each takes PoCL
// about 10 s to compile.
constexpr std::array<u32, 3> quickLengths{1 << 10, 5 << 15, 1 << 23};

// Each Mersenne prime's exponent is followed by the next prime, whose Mersenne number is composite.
constexpr std::array<u32, 2> quickWholeTests{11213, 11239};
constexpr std::array<u32, 8> allWholeTests{127, 131, 11213, 11239, 23209, 23227, 44497, 44501};

// Device memory, rounded up: of an engine that multiplies two registers, and of one just created.
constexpr u64 runningBytesPerWord = 32;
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
  return fmt::format("{:>6} {:>10} {:>6}  {:16}  {:5}  {}", length, exponent, steps, res64, error, result);
}

class SelfTest {
 public:
  SelfTest(Backend& backend, const SelfTestSettings& settings, const Log& log)
      : backend_(backend), settings_(settings), log_(log) {}

  SelfTestVerdict run() {
    log_.write(tableLine("FFT", "exponent", "steps", "res64", "error", "result"));
    checkLengths(settings_.quick ? quickLengths : fftLengths());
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
  void checkLengths(std::span<const u32> lengths) {
    const u64 bytesPerWord = settings_.deviceMemory / lengths.back();
    const u64 mostAhead =
        (std::max(bytesPerWord, runningBytesPerWord) - runningBytesPerWord) / waitingBytesPerWord;
    Ahead<std::unique_ptr<Engine>> firstEngines(
        lengths.size(), [&](size_t index) { return engineFor(referencesOf(lengths[index]).at(0)); },
        mostAhead);
    for (const u32 length : lengths) {
      attempt("FFT " + formatLength(length), [&] {
        std::unique_ptr<Engine> engine;
        try {
          engine = firstEngines.next();
        } catch (const InputError& refusal) {
          ++skipped_;
          log_.write(fmt::format("{:>6}  skipped: {}", formatLength(length), refusal.what()));
          return;
        }
        for (const Reference& reference : referencesOf(length)) {
          if (!engine) engine = engineFor(reference);
          const Reading reading = perform(*engine, reference.exercise);
          engine.reset();
          report(length, reference.exercise.steps, reading,
                 fingerprint(reading.value) == reference.fingerprint, "");
        }
      });
    }
  }

  // Throws InputError if the length does not fit the device.
  std::unique_ptr<Engine> engineFor(const Reference& reference) const {
    const u64 bytes = reference.length * (runningBytesPerWord + waitingBytesPerWord);
    if (bytes > settings_.deviceMemory) {
      throw InputError(fmt::format("checking it needs {} MB of device memory", bytes >> 20));
    }
    return backend_.create(reference.exponent, {reference.length, settings_.legacy});
  }

  void checkWholeTest(u32 exponent) {
    const std::unique_ptr<Engine> engine = backend_.create(exponent, {0, settings_.legacy});
    const Reading reading = wholeLucasLehmer(*engine);
    const Residue exact = wholeLucasLehmer(*makeGmpEngine(exponent)).value;
    report(engine->length(), exponent - 2, reading, reading.value == exact,
           exact.value() == 0 ? " (whole test: prime)" : " (whole test: composite)");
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

  void report(u32 length, u32 steps, const Reading& reading, bool matches, std::string_view note) {
    const std::string_view failure = reading.stalled      ? "a wait between groups ran out"
                                     : !reading.healthy() ? "round-off error too large"
                                     : !matches           ? "wrong residue"
                                                          : "";
    log_.write(tableLine(length == 0 ? "GMP" : formatLength(length), std::to_string(reading.value.exponent()),
                         std::to_string(steps), fmt::format("{:016x}", reading.value.res64()),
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
