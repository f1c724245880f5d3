#include <fmt/core.h>

#include <random>
#include <regex>

#include "engine/gmp_engine.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/rig.h"
#include "run/progress_log.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

using Kind = Fault::Kind;
using Operation = FaultyBackend::Operation;

// How many of the seeded flips end in the right result.
u32 flipsCaught(u32 exponent, u32 count, TwinMode twin, u32 replayLimit) {
  const u64 right = lucasLehmerRes64(exponent);
  std::mt19937_64 random(1);
  u32 caught = 0;
  for (u32 index = 0; index < count; ++index) {
    Rig rig(TestKind::lucasLehmer, exponent);
    rig.settings.choices.twin = twin;
    rig.settings.of<LucasLehmerSettings>().replayLimit = replayLimit;
    rig.settings.shift = random() % exponent;
    const u32 iteration = 1 + random() % (exponent - 2);
    rig.inject(Kind::flip, iteration, random());
    const Answer outcome = rig.finish();
    CHECK(outcome.errors.total() == (outcome.res64 == right ? 1 : 0));
    caught += outcome.res64 == right ? 1 : 0;
  }
  return caught;
}

TEST_CASE("small exponents give GMP's residues without a false alarm") {
  for (u32 exponent = 3; exponent < 700; ++exponent) {
    if (!isPrime(exponent)) continue;
    CAPTURE(exponent);
    Rig rig(TestKind::lucasLehmer, exponent);
    const Answer outcome = rig.finish();
    CHECK(outcome.res64 == lucasLehmerRes64(exponent));
    CHECK(outcome.prime == (mpz_probab_prime_p(mersenneNumber(exponent).get_mpz_t(), 1) != 0));
    CHECK(outcome.errors.total() == 0);
    CHECK(outcome.shift != 0);
  }
  CHECK(Rig(TestKind::lucasLehmer, 2).finish().prime);
}

TEST_CASE("every shift gives the same residue, and the last shift is reported") {
  for (const auto& [first, last] : {std::pair(0U, 0U), {1, 505}, {123, 566}, {1008, 504}}) {
    Rig rig(TestKind::lucasLehmer, 1009);
    rig.settings.shift = first;
    const Answer outcome = rig.finish();
    CHECK(outcome.res64 == 0x5C0842EAA6DF00C6);
    CHECK(outcome.shift == last);
  }
}

TEST_CASE("progress lines come at every log step and at the end of a run") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.settings.logStep = 100;
  rig.runFor(250);
  for (const auto& [iteration, percent] : {std::pair(100U, "9.93"), {200, "19.86"}, {250, "24.83"}}) {
    const std::regex line(fmt::format(
        R"(:\d\d 1009 LL {} {}% \d+ us/it; ETA 0d 00:\d\d; {:016x} round-off 0\.000 \(max 0\.000\)\n)",
        iteration, percent, lucasLehmerTerm(1009, iteration).get_ui()));
    CHECK(std::regex_search(rig.log.captured(), line));
  }
  CHECK(rig.logged("1009 FFT: 512"));
}

TEST_CASE("the speed is measured between readings, in whatever order they are judged") {
  const auto engine = makeGmpEngine(1009);
  engine->write(0, Residue(1009, 4));
  std::future<Reading> early = engine->read(0);
  engine->squareMinusTwo(0, 500, 0);
  std::future<Reading> late = engine->read(0);
  Finding last, first;
  last.state = {500, std::make_shared<const Residue>(last.receive(late))};
  first.state = {0, std::make_shared<const Residue>(first.receive(early))};

  TestRecord record = {.exponent = 1009, .total = 1007};
  ProgressLog progress(record, Log::toMemory());
  progress.restart(first);
  progress.note(last, true, "LL");
  CHECK(record.nanosecondsPerIteration > 0);
}

TEST_CASE("zero, two, nan, stall and memory are undone wherever they fall") {
  for (const u32 exponent : {1277U, 1279U}) {
    for (const Kind kind : {Kind::zero, Kind::two, Kind::nan, Kind::stall, Kind::memory}) {
      for (const u32 iteration : {1U, 600U, exponent - 4, exponent - 3, exponent - 2}) {
        CAPTURE(exponent, kind, iteration);
        Rig rig(TestKind::lucasLehmer, exponent);
        rig.inject(kind, iteration);
        const Answer outcome = rig.finish();
        CHECK(outcome.res64 == lucasLehmerRes64(exponent));
        CHECK(outcome.prime == (exponent == 1279));
        const bool harmless = outcome.prime && kind == Kind::zero && iteration == exponent - 2;
        const bool blamed = kind != Kind::stall && !harmless;
        CHECK(outcome.errors.total() == (blamed ? 1 : 0));
        CHECK((outcome["error-code"] != "00000000") == (blamed && kind != Kind::memory));
        CHECK(outcome["errors"].empty() != blamed);
        CHECK(outcome.fftLength == 512);
        CHECK(rig.device.created.back().legacy == (kind == Kind::stall));
        CHECK(rig.logged("runs as a twin") == blamed);
      }
    }
  }
}

TEST_CASE("the Jacobi check catches about half of all flips") {
  const u32 caught = flipsCaught(1009, 200, TwinMode::afterFault, 0);
  fmt::print("caught by default: {} of 200 flips\n", caught);
  CHECK((caught >= 80 && caught <= 120));
}

TEST_CASE("a twin catches every flip") { CHECK(flipsCaught(1009, 200, TwinMode::always, 0) == 200); }

TEST_CASE("GMP catches every flip of a small exponent") {
  CHECK(flipsCaught(1009, 30, TwinMode::never, LucasLehmerSettings().replayLimit) == 30);
}

TEST_CASE("a twin can run on a second device, and a rollback can be by an odd count") {
  Rig rig(TestKind::lucasLehmer, 1009);
  FaultyBackend second;
  rig.twinBackend = &second;
  rig.settings.choices.twin = TwinMode::always;
  rig.settings.choices.saveStep = 101;
  rig.inject(Kind::flip, 150, 7);
  CHECK(rig.finish().res64 == lucasLehmerRes64(1009));
  CHECK(rig.logged(
      "error by iteration 202: two computations of one residue that differ. Going back to iteration 101"));
  CHECK(second.squarings > 1007);
}

TEST_CASE("the twin that a fault turns on lasts over restarts, as do the counts, unless declined") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.inject(Kind::nan, 10);
  rig.runFor(100);
  rig.device.created.clear();
  rig.runFor(20);
  CHECK(rig.device.created.size() == 2);
  rig.inject(Kind::two, 150);
  rig.runFor(100);
  rig.device.created.clear();
  rig.settings.choices.twin = TwinMode::never;
  const Answer outcome = rig.finish();
  CHECK(rig.device.created.size() == 1);
  CHECK(outcome.errors == ErrorCounts{.invalid = 1, .stuck = 1});
  CHECK(outcome.errors.errorCode() == 0x00014000);
}

TEST_CASE("round-off that repeats moves the test to a longer FFT, for good") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.device.onReading = [&](Reading& reading, EngineChoice choice) {
    if (choice.length < 2048 && rig.device.squarings > 300) reading.roundOff = 0.41;
  };
  rig.runFor(500);
  const Answer outcome = rig.finish();
  CHECK(outcome.res64 == lucasLehmerRes64(1009));
  CHECK(outcome.fftLength == 2048);
  CHECK(outcome.errors == ErrorCounts{.roundOff = 2, .repeated = 2});
  CHECK(outcome["error-code"] == "02000200");
  CHECK_FALSE(rig.logged("twin"));
}

TEST_CASE("round-off that does not repeat turns the twin on instead") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.settings.choices.saveStep = 200;
  u32 readings = 0;
  rig.device.onReading = [&](Reading& reading, EngineChoice) {
    reading.roundOff = ++readings == 5 ? 0.5 : 0.2;
  };
  const Answer outcome = rig.finish();
  CHECK(outcome.res64 == lucasLehmerRes64(1009));
  CHECK(outcome.fftLength == 512);
  CHECK(outcome.errors == ErrorCounts{.roundOff = 1});
  CHECK(rig.logged("runs as a twin"));
}

TEST_CASE("a fault that keeps coming ends the run, and a healthy device goes on from there") {
  const std::vector<std::function<void(Reading&)>> faults = {
      [](Reading& reading) { reading.value = Residue(1009, 0); },
      [](Reading& reading) { reading.roundOff = 0.5; },
      [](Reading& reading) { reading.stalled = true; },
      [](Reading&) { throw RunError("the device is lost"); },
  };
  for (const auto& fault : faults) {
    Rig rig(TestKind::lucasLehmer, 1009);
    rig.runFor(300);
    rig.settings.iterations.reset();
    rig.device.onReading = [&](Reading& reading, EngineChoice) {
      if (rig.device.squarings > 600) fault(reading);
    };
    CHECK_THROWS_AS(rig.run(), RunError);
    CHECK(rig.newest().current.iteration == 300);
    rig.device.onReading = [](Reading&, EngineChoice) {};
    CHECK(rig.finish().res64 == lucasLehmerRes64(1009));
  }
}

TEST_CASE("a device that zeroes the last iteration every time never reports a prime") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.settings.shift = 0;
  rig.settings.choices.twin = TwinMode::never;
  rig.device.onReading = [last = lucasLehmerTerm(1009, 1007)](Reading& reading, EngineChoice) {
    if (reading.value.value() == last) reading.value = Residue(1009, 0);
  };
  CHECK_THROWS_AS(rig.run(), RunError);
}

TEST_CASE("kernels that compute wrongly are left for the plain path before any state is kept") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.device.afterOperation = [&](Operation operation, Engine& exact, Engine::Register target) {
    if (operation == Operation::square && !rig.device.created.back().legacy)
      FaultyBackend::spoil(exact, target);
  };
  CHECK(rig.finish().res64 == lucasLehmerRes64(1009));
  CHECK(rig.logged("differ from the CPU's. Going back to iteration 0"));
}

TEST_CASE("no single fault in writing or reading a residue reaches the result") {
  for (u32 target = 1, count = 1; count >= target - 1; ++target) {
    CAPTURE(target);
    count = 0;
    Rig rig(TestKind::lucasLehmer, 1009);
    rig.device.onReading = [&](Reading& reading, EngineChoice) {
      if (++count == target) reading.value = reading.value + Residue::powerOfTwo(1009, 500);
    };
    rig.device.afterOperation = [&](Operation operation, Engine& exact, Engine::Register written) {
      if (operation == Operation::write && ++count == target) FaultyBackend::spoil(exact, written);
    };
    rig.runFor(400);
    const Answer outcome = rig.finish();
    CHECK(outcome.res64 == lucasLehmerRes64(1009));
    CHECK(outcome.errors.total() == (count >= target ? 1 : 0));
  }
}

TEST_CASE("a prime's last stretch is done again at another shift, and a fault there cannot hide it") {
  Rig clean(TestKind::lucasLehmer, 2203);
  clean.settings.shift = 0;
  u32 unshiftedReadings = 0;
  clean.device.onReading = [&, term = lucasLehmerTerm(2203, 2200)](Reading& reading, EngineChoice) {
    unshiftedReadings += reading.value.value() == term ? 1 : 0;
  };
  CHECK(clean.finish().prime);
  CHECK(clean.logged("confirming that from iteration 1201"));
  CHECK(clean.device.squarings > 2201 + 1000);
  CHECK(unshiftedReadings == 2);

  for (u32 repeat = 0; repeat < 8; ++repeat) {
    Rig rig(TestKind::lucasLehmer, 2203);
    rig.settings.saveInterval = std::chrono::seconds(0);
    bool spoiled = false;
    rig.device.afterOperation = [&](Operation operation, Engine& exact, Engine::Register target) {
      if (operation != Operation::square || rig.device.squarings < 2400 || spoiled) return;
      spoiled = true;
      FaultyBackend::spoil(exact, target);
    };
    if (repeat % 2 == 0) {
      rig.stopRequested = [&] { return spoiled; };
      CHECK_FALSE(rig.run());
      rig.stopRequested = [] { return false; };
    }
    CHECK(rig.finish().prime);
  }
}

TEST_CASE("a finished test gives the same outcome until it is retired, and then starts from 4") {
  Rig rig(TestKind::lucasLehmer, 1279);
  const Answer first = rig.run().value();
  CHECK(rig.saved().at(0).finished);
  rig.device.created.clear();
  const Answer again = rig.finish();
  CHECK(rig.device.created.empty());
  CHECK(again.result.findings == first.result.findings);
  // Two generations, and the evidence.
  CHECK(listFolder(listFolder(rig.folder / "kept").at(0)).size() == 3);

  rig.device.squarings = 0;
  CHECK(rig.finish().prime);
  CHECK(rig.device.squarings > 1277);

  Rig composite(TestKind::lucasLehmer, 1009);
  composite.finish();
  CHECK(listFolder(composite.folder.path()).empty());
}

TEST_CASE("an expected residue is compared") {
  for (const bool right : {true, false}) {
    Rig rig(TestKind::lucasLehmer, 1009);
    rig.settings.expected = lucasLehmerRes64(1009) + (right ? 0 : 1);
    CHECK(rig.finish().mismatch != right);
    CHECK(rig.logged(right ? " MATCH" : " MISMATCH"));
  }
}

TEST_CASE("what could falsify a result is refused for an assignment, on resume too") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.inject(Kind::flip, 5);
  rig.runFor(10);
  rig.id = std::string(32, 'A');
  CHECK_THROWS_AS(requireRunnable({rig.job, rig.id}, rig.settings), InputError);
  rig.settings.injections.clear();
  for (const char* options : {"-DNO_ERR", "-DLOW_LDS -D NO_ERR=1", "-cl-fast-relaxed-math"}) {
    rig.settings.compilerOptions = options;
    CHECK_THROWS_AS(requireRunnable({rig.job, rig.id}, rig.settings), InputError);
  }
  rig.settings.compilerOptions = "-DLOW_LDS";
  CHECK_NOTHROW(requireRunnable({rig.job, rig.id}, rig.settings));
  CHECK_THROWS_AS(rig.run(), InputError);
}

TEST_CASE("bad shifts and injections are refused") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.settings.shift = 5;
  rig.runFor(10);
  for (const u32 shift : {6, 1009}) {
    rig.settings.shift = shift;
    CHECK_THROWS_AS(rig.run(), InputError);
  }
  rig.settings.shift = 5;
  rig.inject(Kind::zero, 1008);
  CHECK_THROWS_AS(rig.run(), InputError);

  const Injection injection = parseInjection("stall@12:34");
  CHECK((injection.fault.kind == Kind::stall && injection.iteration == 12 && injection.fault.seed == 34));
  for (const char* text :
       {"", "flip", "flip@", "flop@1", "flip@-1", "flip@1x", "flip@1:", "nan@4294967296"}) {
    CHECK_THROWS_AS(parseInjection(text), InputError);
  }
}

}  // namespace
}  // namespace gpuowl
