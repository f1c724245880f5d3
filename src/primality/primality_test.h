// One Lucas-Lehmer, PRP or Cert job in a work folder: from its checkpoints, or from the start, to a result.
#pragma once

#include <memory>

#include "base/errors.h"
#include "primality/job.h"

namespace gpuowl {

class Log;

// The order that gives exactly one result wherever a kill falls: run(), record the outcome unless that
// same result is already recorded, take the job off the queue, retire().
class PrimalityTest {
 public:
  // Calls requireRunnable(), then locks the exponent for the life of this object, or throws ExponentBusy.
  PrimalityTest(Job job, TestSettings settings, Log& log);
  ~PrimalityTest();

  // Returns nothing after a clean stop. A test that has finished but is not retired gives the same outcome
  // again, without using a device. Logs progress, faults and MATCH or MISMATCH, but not the result.
  // Throws InputError or RunError, with the good checkpoints intact.
  std::optional<Outcome> run(const TestHooks& hooks);

  // Removes a finished test's files, so that the next test of the exponent starts from the beginning.
  void retire();

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

struct TestSummary {
  Job job;
  Progress progress;  // as of the newest checkpoint
  ErrorCounts errors;
  std::chrono::sys_seconds savedAt;
  bool running = false;
  bool finished = false;  // but not retired: a kill came between. Its result may not be recorded yet.
};

// The tests with checkpoints in a work folder, by exponent. Reads only headers, and changes nothing.
std::vector<TestSummary> summariseTests(const std::filesystem::path& folder);

}  // namespace gpuowl
