// What follows from a fault: it is counted, and the test goes on as it was, on a longer FFT, on the plain
// path, as a twin, or not at all.
#pragma once

#include <map>

#include "base/log.h"
#include "primality/job.h"
#include "primality/method.h"

namespace gpuowl {

std::string_view describe(Symptom symptom);

// Whether the symptom casts doubt on every state since the last verified one.
bool discreditsUnverified(Symptom symptom);

class Recovery {
 public:
  // Keeps the counts and its lasting decisions in `record`.
  Recovery(TestRecord& record, const TestSettings& settings, Backend& backend, Log log);

  EngineChoice choice() const { return choice_; }
  bool twin() const;

  // For an engine of a length that has proved too short in an earlier run: says whether choice() changed.
  bool skipOutgrownLength();

  // Throws RunError once the test has failed to get on from `restartAt` several times.
  void noteFault(const Finding& finding, u32 restartAt);
  void noteHealthy(u32 iteration);

 private:
  bool growLength();
  bool leaveFastPath();
  void distrustHardware();
  void say(std::string_view text) const;

  TestRecord& record_;
  TwinMode twinMode_;
  Backend& backend_;
  Log log_;
  EngineChoice choice_;
  std::map<u32, u32> restarts_;    // by the iteration returned to
  std::optional<u32> roundOffBy_;  // the iteration of a round-off that may yet repeat
};

}  // namespace gpuowl
