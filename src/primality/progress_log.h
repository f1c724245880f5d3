// A test's progress lines, in the form that AutoPrimeNet reads, and the speed that they report.
#pragma once

#include "base/log.h"
#include "primality/method.h"

namespace gpuowl {

class ProgressLog {
 public:
  // Keeps the speed in `record`.
  ProgressLog(TestRecord& record, Log log) : record_(record), log_(std::move(log)) {}

  // The device starts, or starts again, from the state of this finding.
  void restart(const Finding& finding);
  void note(const Finding& finding, bool writeLine);

 private:
  TestRecord& record_;
  Log log_;
  // Of the last line, or restart.
  u32 iteration_ = 0;
  Finding::Clock::time_point time_;
  double roundOff_ = 0;
  double largestRoundOff_ = 0;
};

}  // namespace gpuowl
