// -throttle: holds a device's busy time to a share. Its queues work in bursts of one batch, and rest between.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "opencl/api.h"

namespace gpuowl {

// The account of one device, for all the queues that feed it, from any thread.
class Throttle {
 public:
  using Clock = std::chrono::steady_clock;

  // `share` is above 0 and at most 1.
  explicit Throttle(double share) : share_(share) {}

  // The device was at work for so long from `start` on. Time that was counted before is not counted again.
  void count(Clock::time_point start, Clock::duration busy);
  // When more work may begin.
  Clock::time_point restsUntil() const;

 private:
  double share_;
  mutable std::mutex mutex_;
  Clock::time_point busyUntil_{};
  Clock::time_point restsUntil_{};
};

// The bursts of one queue, which must have profiling on. Without a throttle, both calls do nothing.
class Bursts {
 public:
  explicit Bursts(std::shared_ptr<Throttle> throttle) : throttle_(std::move(throttle)) {}

  // Before each launch. The first of a burst waits out the rest.
  void begin(const cl::CommandQueue& commands);
  // Waits for the burst, if there is one, and counts its time.
  void end(const cl::CommandQueue& commands);

 private:
  std::shared_ptr<Throttle> throttle_;
  cl::Event first_;  // null between bursts
  Throttle::Clock::time_point begun_;
};

}  // namespace gpuowl
