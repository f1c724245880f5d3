#include "primality/progress_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.h"

namespace gpuowl {

namespace {

std::string_view progressTag(TestKind kind, bool failed) {
  if (kind == TestKind::lucasLehmer) return "LL";
  if (kind == TestKind::cert) return "CERT";
  return failed ? "EE" : "OK";
}

}  // namespace

void ProgressLog::restart(const Finding& finding) {
  iteration_ = finding.state.iteration;
  time_ = finding.arrival;
  roundOff_ = 0;
}

void ProgressLog::note(const Finding& finding, bool writeLine) {
  const u32 iteration = finding.state.iteration;
  if (iteration <= iteration_) return;
  roundOff_ = std::max(roundOff_, finding.roundOff);
  largestRoundOff_ = std::max(largestRoundOff_, roundOff_);
  // Readings close together arrive at once, or in either order, and so say nothing of the speed.
  const std::chrono::nanoseconds elapsed = std::max(finding.arrival, time_) - time_;
  u64& nanoseconds = record_.nanosecondsPerIteration;
  if (nanoseconds == 0 || (writeLine && elapsed >= std::chrono::milliseconds(10))) {
    nanoseconds = static_cast<u64>(elapsed.count()) / (iteration - iteration_);
  }
  if (!writeLine) return;

  const double secondsLeft = static_cast<double>(nanoseconds) * (record_.total - iteration) / 1e9;
  log_.write(fmt::format("{} {} {} {:.2f}% {} us/it; ETA {}; {:016x} error {:.3f} (max {:.3f})",
                         record_.exponent, progressTag(record_.kind, finding.symptom.has_value()), iteration,
                         100.0 * iteration / record_.total, (nanoseconds + 500) / 1000,
                         formatDuration(secondsLeft), finding.state.residue->res64(), roundOff_,
                         largestRoundOff_));
  restart(finding);
}

}  // namespace gpuowl
