#include "selftest/self_test.h"

#include <cstdlib>
#include <mutex>
#include <set>

#include "base/errors.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "selftest/pass_mark.h"
#include "selftest/references.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

namespace gpuowl {

namespace {

// Exact engines, on a device too small for lengths above 1K.
class SmallBackend : public GmpBackend {
 public:
  std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) override {
    const std::lock_guard lock(mutex_);
    lengthsAsked.insert(choice.length);
    if (choice.length > 1024) throw InputError("too little memory");
    std::unique_ptr<Engine> engine = makeGmpEngine(exponent);
    spoil(*engine, choice);
    return engine;
  }

  std::function<void(Engine&, EngineChoice)> spoil = [](Engine&, EngineChoice) {};
  std::set<u32> lengthsAsked;

 private:
  std::mutex mutex_;
};

struct SelfTestRun {
  SelfTestVerdict run() { return runSelfTest(backend, settings, log); }
  bool logged(std::string_view text) const { return log.captured().find(text) != std::string::npos; }

  SmallBackend backend;
  SelfTestSettings settings{.quick = true};
  Log log = Log::toMemory();
};

}  // namespace

TEST_CASE("every length has a reference near each end of its range") {
  INFO("build/tools/make_selftest_data computes the missing ones");
  const NumberType type = GENERATE(from_range(numberTypes));
  for (const u32 length : lengthsOf(type)) {
    INFO(formatTransform({type, length}));
    const std::vector<Reference> references = referencesOf({type, length});
    const std::vector<ExponentRange> ends = endsOf({type, length});
    REQUIRE(references.size() == ends.size());
    for (size_t end = 0; end < ends.size(); ++end) {
      CHECK(ends[end].contains(references[end].exponent));
      CHECK_NOTHROW(requireUsable(references[end].exponent, length, type));
    }
  }
}

TEST_CASE("the fraction is what the exercise gives step by step") {
  const u32 exponent = GENERATE(127, 3089, 86243);
  const Exercise exercise{GENERATE(1U, 4U), GENERATE(false, true)};
  CHECK(resultAsFraction(exponent, exercise) == perform(*makeGmpEngine(exponent), exercise).value);
}

TEST_CASE("a fingerprint covers the highest bit") {
  const Residue value = Residue::random(1009, 1);
  CHECK(fingerprint(value) != fingerprint(value + Residue::powerOfTwo(1009, 1008)));
}

TEST_CASE_METHOD(SelfTestRun, "exact arithmetic passes the self-test, and skipped lengths are named") {
  CHECK(run() == SelfTestVerdict::passed);
  CHECK(logged("11213  11211  0000000000000000      0.000  ok (whole test: prime)"));
  CHECK(logged("ok (whole test: composite)"));
  CHECK(logged("8M fp64  skipped: too little memory"));
  CHECK(logged("Self-test passed: 4 checks; lengths that do not fit the device: 2"));
}

TEST_CASE_METHOD(SelfTestRun, "only the number types that are asked for are tested") {
  settings.types = {NumberType::integer};
  CHECK(run() == SelfTestVerdict::passed);
  CHECK(logged("4.5M integer  skipped"));
  CHECK(!logged("fp64"));
}

TEST_CASE_METHOD(SelfTestRun, "lengths past the device's memory are not tried") {
  settings.deviceMemory = 1 << 20;
  CHECK(run() == SelfTestVerdict::passed);
  CHECK(backend.lengthsAsked == std::set<u32>{0, 1024});
  CHECK(logged("8M fp64  skipped: checking it needs 384 MB of device memory"));
}

TEST_CASE_METHOD(SelfTestRun, "any fault fails the self-test") {
  const Fault::Kind kind = GENERATE(Fault::Kind::flip, Fault::Kind::nan, Fault::Kind::stall);
  const bool inWholeTests = GENERATE(false, true);
  backend.spoil = [&](Engine& engine, EngineChoice choice) {
    if ((choice.length == 0) == inWholeTests) engine.inject({kind, 1000});
  };
  CHECK(run() == SelfTestVerdict::failed);
  CHECK(logged(kind == Fault::Kind::flip  ? "FAILED, wrong residue"
               : kind == Fault::Kind::nan ? "FAILED, too much round-off"
                                          : "FAILED, a wait between groups ran out"));
  CHECK(logged("Self-test FAILED: 2 of 4 checks"));
}

TEST_CASE_METHOD(SelfTestRun, "the full self-test tries every length, even on a device that throws") {
  settings.quick = false;
  backend.spoil = [](Engine&, EngineChoice) { throw RunError("the device is lost"); };
  CHECK(run() == SelfTestVerdict::failed);
  CHECK(logged("FFT 1K fp64: FAILED, stopped by an error: the device is lost"));
  backend.lengthsAsked.erase(0);
  CHECK(backend.lengthsAsked ==
        std::set<u32>(lengthsOf(NumberType::fp64).begin(), lengthsOf(NumberType::fp64).end()));
}

TEST_CASE_METHOD(SelfTestRun, "an extra check counts towards the verdict") {
  settings.extraChecks = {{"first", [] { return true; }}, {"second", [] { return false; }}};
  CHECK(run() == SelfTestVerdict::failed);
  CHECK(logged("first: ok"));
  CHECK(logged("second: FAILED"));
}

TEST_CASE_METHOD(SelfTestRun, "a stopped self-test has no verdict") {
  settings.stopRequested = [&] { return logged("  ok"); };
  CHECK(run() == SelfTestVerdict::stopped);
  CHECK(!logged("whole test"));
}

TEST_CASE("a pass is remembered for one device and driver until a failure") {
  const TemporaryFolder folder;
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  CHECK(!PassMark("card, driver 1").isSet());
  PassMark("card, driver 1").record(true);
  CHECK(PassMark("card, driver 1").isSet());
  CHECK(!PassMark("card, driver 2").isSet());
  PassMark("card, driver 1").record(false);
  CHECK(!PassMark("card, driver 1").isSet());

  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  PassMark("card, driver 1").record(true);
  CHECK(!PassMark("card, driver 1").isSet());
  unsetenv("XDG_CACHE_HOME");
}

}  // namespace gpuowl
