// A test's progress lines, in the form that AutoPrimeNet reads, and the speed that they report.
#pragma once

#include "base/log.h"
#include "run/method.h"
#include "work/work_kind.h"

namespace gpuowl {

TaskProgress progressAt(const TestRecord& record, u32 iteration);

class ProgressLog {
 public:
  // Keeps the speed in `record`.
  ProgressLog(TestRecord& record, Log log) : record_(record), log_(std::move(log)) {}

  // The device starts, or starts again, from the state of this finding.
  void restart(const Finding& finding);
  // `tag` is the word by which AutoPrimeNet tells the kind of test.
  void note(const Finding& finding, bool writeLine, std::string_view tag);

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
