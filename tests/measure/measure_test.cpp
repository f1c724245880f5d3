#include "base/files.h"
#include "measure/bench.h"
#include "measure/tune.h"
#include "support/catch.h"
#include "support/environment.h"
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

  bench(backend, {{10'007}, {.type = NumberType::integer}}, folder.path() / "bench.csv", log);
  CHECK(log.captured().find("10007 FFT 512 integer: ") != std::string::npos);
  const std::string csv = readTextFile(folder.path() / "bench.csv", 1000);
  CHECK(csv.find("\n10007,512,") != std::string::npos);
  CHECK(csv.find(backend.plans(10'007, {.type = NumberType::integer}).at(0).text) != std::string::npos);
}

TEST_CASE("-tune stores a plan that later runs use, and never a wrong one") {
  const Device& device = testDevice();  // first, so that its runtime keeps its own cache folder
  const TemporaryFolder cache;
  const EnvironmentVariable variable("XDG_CACHE_HOME", cache.path());
  const Transform doubles{NumberType::fp64, 512};
  const Log log = Log::toMemory();
  OpenClBackend wrong(device, {miscompiling}, log);
  CHECK_THROWS_WITH(tune(wrong, {{10'007}, {.type = doubles.type}}, log, 0),
                    "no plan gave the right residue for 10007");
  CHECK(log.captured().find(": a wrong residue") != std::string::npos);
  CHECK(!loadTuning(device).contains(doubles));
  CHECK_THROWS_AS(bench(wrong, {{10'007}, {0, true, doubles.type}}, {}, log), RunError);

  OpenClBackend backend(device, {}, log);
  tune(backend, {{10'007}}, log, 0);
  for (const Plan& plan : backend.plans(10'007, {}))
    CHECK((loadTuning(device).at(plan.transform).plan == plan));

  const Plan other = numberSystem(doubles.type).candidates(512, backend.limits(false), 2).at(1);
  storeTuning(device, {other, 1});
  CHECK((OpenClBackend(device, {}, log).plans(10'007, {}).at(0) == other));
}

}  // namespace gpuowl
