#include "opencl/throttle.h"

#include <algorithm>
#include <utility>

#include "base/system.h"
#include "opencl/queue.h"

namespace gpuowl {

void Throttle::count(Clock::time_point start, Clock::duration busy) {
  const std::scoped_lock lock(mutex_);
  const Clock::time_point end = start + busy;
  if (end <= busyUntil_) return;
  start = std::max(start, busyUntil_);
  busyUntil_ = end;
  // Idle time is not saved up for later.
  restsUntil_ = std::max(restsUntil_, start) + std::chrono::round<Clock::duration>((end - start) / share_);
}

Throttle::Clock::time_point Throttle::restsUntil() const {
  const std::scoped_lock lock(mutex_);
  return restsUntil_;
}

void Bursts::begin(const cl::CommandQueue& commands) {
  if (!throttle_ || first_() != nullptr) return;
  const Throttle::Clock::duration rest = throttle_->restsUntil() - Throttle::Clock::now();
  if (rest.count() > 0) sleepFor(rest);
  begun_ = Throttle::Clock::now();
  commands.enqueueMarkerWithWaitList(nullptr, &first_);
}

// By the device's clock, since the host oversleeps. The host's bounds it, in case a driver does not time
// markers.
void Bursts::end(const cl::CommandQueue& commands) {
  if (first_() == nullptr) return;
  const cl::Event first = std::exchange(first_, {});
  cl::Event last;
  commands.enqueueMarkerWithWaitList(nullptr, &last);
  commands.flush();
  waitFor(last);
  const Throttle::Clock::duration seen = Throttle::Clock::now() - begun_;
  const std::chrono::nanoseconds timed(last.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                       first.getProfilingInfo<CL_PROFILING_COMMAND_END>());
  throttle_->count(begun_, timed > seen / 2 && timed < seen ? timed : seen);
}

}  // namespace gpuowl
