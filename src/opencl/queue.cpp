#include "opencl/queue.h"

#include <algorithm>
#include <utility>

#include "base/system.h"

namespace gpuowl {
namespace {

using Seconds = std::chrono::duration<double>;

// Two batches run or wait while a third is filled, which makes 0.1 s.
constexpr double batchSeconds = 0.033;
constexpr double launchSeconds = 0.018;
// Three batches must fit the driver's buffer, which on NVIDIA holds about a thousand launches.
constexpr u32 mostBatchLaunches = 256;
// The system's timer slack, 50 us on Linux, comes on top of each sleep.
constexpr Seconds leastSleep{1e-6};
constexpr Seconds mostSleep{5e-3};

bool isComplete(const cl::Event& event) {
  const cl_int status = event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
  if (status < 0) throw cl::Error(status, "a command on the device");
  return status == CL_COMPLETE;
}

}  // namespace

void waitFor(const cl::Event& event, Seconds shortestSleep) {
  const auto start = std::chrono::steady_clock::now();
  while (!isComplete(event)) {
    const Seconds waited = std::chrono::steady_clock::now() - start;
    sleepFor(std::clamp(std::max(waited / 8, shortestSleep), leastSleep, mostSleep));
  }
}

Queue::Queue(const cl::Context& context, bool timeKernels, std::shared_ptr<Throttle> throttle)
    : commands_(context, timeKernels || throttle ? CL_QUEUE_PROFILING_ENABLE : 0),
      timeKernels_(timeKernels),
      bursts_(std::move(throttle)) {}

void Queue::launch(const cl::Kernel& kernel, u64 groups, u32 groupSize, u32 weight) {
  bursts_.begin(commands_);
  const bool closes = open_.weight + weight >= batchWeight_ || open_.launches + 1 == mostBatchLaunches;
  if (open_.launches == 0) {
    open_.opened = Clock::now();
    for (const Batch& batch : running_) open_.weightAhead += batch.weight;
  }
  commands_.enqueueNDRangeKernel(kernel, cl::NullRange, groups * groupSize, groupSize, nullptr,
                                 closes || timeKernels_ ? &open_.done : nullptr);
  ++open_.launches;
  open_.weight += weight;
  if (timeKernels_) open_.timed.emplace_back(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>(), open_.done);
  if (closes) closeBatch();
}

u32 Queue::launchWeight() const {
  return static_cast<u32>(std::clamp(batchWeight_ * launchSeconds / batchSeconds, 1.0, 1e9));
}

void Queue::closeBatch() {
  bursts_.end(commands_);
  commands_.flush();
  running_.push_back(std::exchange(open_, {}));
  const Seconds expected{running_.back().weight * secondsPerWeight_};
  const size_t allowed = expected.count() > 3 * batchSeconds ? 1 : 2;
  while (running_.size() > allowed || (!running_.empty() && isComplete(running_.front().done))) {
    waitFor(running_.front().done, expected / 4);
    retireOldestBatch();
  }
}

// Time that the host spent elsewhere counts as the device's, which only makes batches smaller.
void Queue::retireOldestBatch() {
  const Batch& batch = running_.front();
  secondsPerWeight_ = Seconds(Clock::now() - batch.opened).count() / (batch.weightAhead + batch.weight);
  batchWeight_ = std::min(batchSeconds / secondsPerWeight_, 2 * batch.weight);
  addKernelTimes(batch);
  running_.pop_front();
}

void Queue::addKernelTimes(const Batch& batch) {
  for (const auto& [name, event] : batch.timed) {
    const cl_ulong nanoseconds = event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                 event.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    KernelTime& total = kernelTimes_[name];
    ++total.launches;
    const double seconds = static_cast<double>(nanoseconds) * 1e-9;
    total.seconds += seconds;
    total.longest = std::max(total.longest, seconds);
  }
}

cl::Event Queue::mark() {
  bursts_.end(commands_);
  cl::Event event;
  commands_.enqueueMarkerWithWaitList(nullptr, &event);
  commands_.flush();
  return event;
}

void Queue::finish() {
  waitFor(mark());
  while (!running_.empty()) retireOldestBatch();
  addKernelTimes(std::exchange(open_, {}));
}

// Finishing first leaves the blocking call only the transfer itself to spin on.
void Queue::read(const cl::Buffer& source, void* target, size_t bytes) {
  finish();
  commands_.enqueueReadBuffer(source, CL_TRUE, 0, bytes, target);
}

void Queue::write(const cl::Buffer& target, const void* source, size_t bytes) {
  finish();
  commands_.enqueueWriteBuffer(target, CL_TRUE, 0, bytes, source);
}

std::map<std::string, KernelTime> Queue::takeKernelTimes() {
  finish();
  return std::exchange(kernelTimes_, {});
}

}  // namespace gpuowl
