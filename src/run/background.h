// Host work that must not hold up the device.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <future>
#include <stop_token>
#include <thread>
#include <utility>

#include "work/work_kind.h"

namespace gpuowl {

// A computation that nobody has to wait for: a single GMP call can take minutes and cannot be interrupted,
// so the thread is abandoned instead of joined. The function must therefore own all that it uses.
template <typename Value>
class BackgroundTask {
 public:
  explicit BackgroundTask(std::function<Value(const std::stop_token&)> function) {
    std::packaged_task<Value(const std::stop_token&)> task(std::move(function));
    result_ = task.get_future();
    std::thread(std::move(task), abandoned_.get_token()).detach();
  }
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask() { abandoned_.request_stop(); }

  bool ready() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

  // False if a stop came first.
  bool wait(const std::function<bool()>& stopRequested) const {
    while (result_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      if (stopRequested()) return false;
    }
    return true;
  }

  // The same, for a job that has nothing left for the device: if it takes long, the worker starts its next
  // job. `freeDevice` is called just before that.
  bool waitOffDevice(
      const Workbench& bench, const std::function<void()>& freeDevice = [] {}) const {
    if (result_.wait_for(std::chrono::milliseconds(500)) == std::future_status::ready) return true;
    if (bench.stopRequested()) return false;
    freeDevice();
    bench.releaseDevice();
    return wait(bench.stopRequested);
  }

  Value take() { return result_.get(); }

 private:
  std::future<Value> result_;
  std::stop_source abandoned_;
};

// Runs file writes off the caller's thread, one after another in the order given.
class WriteQueue {
 public:
  // Blocks while the disk is several writes behind, which bounds the memory that they hold.
  void add(std::function<void()> write) {
    finishUntil(longestBacklog - 1);
    std::shared_future<void> previous = writes_.empty() ? std::shared_future<void>() : writes_.back();
    writes_.emplace_back(std::async(std::launch::async, [previous, write = std::move(write)]() mutable {
      // Both are let go here, or each write would keep all earlier ones alive.
      if (previous.valid()) std::exchange(previous, {}).wait();
      std::exchange(write, {})();
    }));
  }

  void finish() { finishUntil(0); }

 private:
  static constexpr size_t longestBacklog = 4;

  void finishUntil(size_t left) {
    while (writes_.size() > left) {
      const std::shared_future<void> oldest = std::move(writes_.front());
      writes_.pop_front();
      oldest.get();
    }
  }

  std::deque<std::shared_future<void>> writes_;
};

}  // namespace gpuowl
