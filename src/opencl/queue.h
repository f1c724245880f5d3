// A command queue that keeps the device busy while the host sleeps. NVIDIA's blocking calls spin, and so
// does enqueueing once its buffer is full, so every wait here polls an event between sleeps.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "base/integers.h"
#include "opencl/api.h"
#include "opencl/throttle.h"

namespace gpuowl {

// Returns once the event's command, which must have been flushed, is done; throws cl::Error if it failed.
// It oversleeps by an eighth of the wait or by `shortestSleep`, whichever is more. Any thread may call it.
void waitFor(const cl::Event& event, std::chrono::duration<double> shortestSleep = {});

struct KernelTime {
  u64 launches = 0;
  double seconds = 0;
  double longest = 0;  // of one launch
};

// In order, and for one thread. Its calls throw cl::Error: see withOpenCl().
class Queue {
 public:
  // The context must have one device.
  explicit Queue(const cl::Context& context, bool timeKernels = false,
                 std::shared_ptr<Throttle> throttle = {});

  // Sleeps as needed to stay only about 0.1 s, and at least one launch, ahead of the device.
  // `weight` is the launch's cost relative to the others, such as the number of iterations that it runs.
  void launch(const cl::Kernel& kernel, u64 groups, u32 groupSize, u32 weight = 1);

  // The weight that a launch may have without holding up a desktop: 20 ms by what earlier launches took.
  u32 launchWeight() const;

  // Flushes, and returns an event that completes with everything enqueued so far.
  cl::Event mark();
  void finish();

  // These two return when the transfer, and so all earlier work, is done.
  void read(const cl::Buffer& source, void* target, size_t bytes);
  void write(const cl::Buffer& target, const void* source, size_t bytes);

  // For copies, fills and transfers that do not block. They are not paced.
  const cl::CommandQueue& commands() const { return commands_; }

  // Finishes, and returns the totals by kernel name since the last call; empty without `timeKernels`.
  std::map<std::string, KernelTime> takeKernelTimes();

 private:
  using Clock = std::chrono::steady_clock;

  // Consecutive launches that share one event, on the last of them.
  struct Batch {
    Clock::time_point opened;
    u32 launches = 0;
    double weight = 0;
    double weightAhead = 0;  // of the batches that were unfinished when it was opened
    cl::Event done;
    std::vector<std::pair<std::string, cl::Event>> timed;
  };

  void closeBatch();
  void retireOldestBatch();
  void addKernelTimes(const Batch& batch);

  cl::CommandQueue commands_;
  bool timeKernels_;
  Bursts bursts_;
  Batch open_;
  std::deque<Batch> running_;
  double batchWeight_ = 1;
  double secondsPerWeight_ = 0;
  std::map<std::string, KernelTime> kernelTimes_;
};

}  // namespace gpuowl
