#include "run/progress_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.h"

namespace gpuowl {

TaskProgress progressAt(const TestRecord& record, u32 iteration) {
  return {record.total == 0 ? 1 : static_cast<double>(iteration) / record.total,
          static_cast<double>(record.nanosecondsPerIteration) * (record.total - iteration) / 1e9};
}

void ProgressLog::restart(const Finding& finding) {
  iteration_ = finding.state.iteration;
  time_ = finding.arrival;
  roundOff_ = 0;
}

void ProgressLog::note(const Finding& finding, bool writeLine, std::string_view tag) {
  const u32 iteration = finding.state.iteration;
  if (iteration <= iteration_) return;
  roundOff_ = std::max(roundOff_, finding.roundOff);
  largestRoundOff_ = std::max(largestRoundOff_, roundOff_);
  // A device's readings close together arrive at once, or in either order, and say nothing of the speed.
  const std::chrono::nanoseconds elapsed = std::max(finding.arrival, time_) - time_;
  u64& nanoseconds = record_.nanosecondsPerIteration;
  if (nanoseconds == 0 || (writeLine && elapsed >= std::chrono::milliseconds(10))) {
    nanoseconds = static_cast<u64>(elapsed.count()) / (iteration - iteration_);
  }
  if (!writeLine) return;

  const double secondsLeft = progressAt(record_, iteration).secondsLeft;
  log_.write(fmt::format("{} {} {} {:.2f}% {} us/it; ETA {}; {:016x} round-off {:.3f} (max {:.3f})",
                         record_.exponent, tag, iteration, 100.0 * iteration / record_.total,
                         (nanoseconds + 500) / 1000, formatDuration(secondsLeft),
                         finding.state.residue->res64(), roundOff_, largestRoundOff_));
  restart(finding);
}

}  // namespace gpuowl
