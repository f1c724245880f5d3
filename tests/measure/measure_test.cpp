#include <cstdlib>

#include "base/files.h"
#include "measure/bench.h"
#include "measure/tune.h"
#include "support/catch.h"
#include "support/temporary_folder.h"
#include "support/test_device.h"

namespace gpuowl {

namespace {

// Turns the inverse transforms into forward ones.
constexpr const char* miscompiling = "-Dyx=xy";

}  // namespace

TEST_CASE("-bench reports each exponent, and refuses a bad one before it starts") {
  const TemporaryFolder folder;
  const Log log = Log::toMemory();
  OpenClBackend backend(testDevice(), {}, log);
  CHECK_THROWS_AS(bench(backend, {{10'007, 10'008}}, {}, log), InputError);
  CHECK_THROWS_AS(bench(backend, {{127}}, {}, log), InputError);
  CHECK(log.captured().empty());

  bench(backend, {{10'007}}, folder.path() / "bench.csv", log);
  CHECK(log.captured().find("10007 FFT 512: ") != std::string::npos);
  const std::string csv = readTextFile(folder.path() / "bench.csv", 1000);
  CHECK(csv.find("\n10007,512,") != std::string::npos);
  CHECK(csv.find(backend.plan(10'007, {}).text()) != std::string::npos);
}

TEST_CASE("-tune stores a plan that later runs use, and never a wrong one") {
  const Device& device = testDevice();  // first, so that its runtime keeps its own cache folder
  const TemporaryFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  const Log log = Log::toMemory();
  OpenClBackend wrong(device, {miscompiling}, log);
  CHECK_THROWS_WITH(tune(wrong, {{10'007}}, log, 0), "no plan gave the right residue for 10007");
  CHECK(log.captured().find(": a wrong residue") != std::string::npos);
  CHECK(!loadTuning(device).contains(512));
  CHECK_THROWS_AS(bench(wrong, {{10'007}, {0, true}}, {}, log), RunError);

  OpenClBackend backend(device, {}, log);
  tune(backend, {{10'007}}, log, 0);
  CHECK((loadTuning(device).at(512).plan == backend.plan(10'007, {})));

  const Plan other = candidatePlans(512, backend.limits(false), 2).at(1);
  storeTuning(device, {other, 1});
  CHECK((OpenClBackend(device, {}, log).plan(10'007, {}) == other));
  unsetenv("XDG_CACHE_HOME");
}

}  // namespace gpuowl
