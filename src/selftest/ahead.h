// Computes a sequence of values on several threads, ahead of the one thread that takes them in order.
// Compiling an engine's kernels takes seconds, which this hides behind the work of earlier engines.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <future>
#include <thread>
#include <utility>

namespace gpuowl {

template <typename Value>
class Ahead {
 public:
  Ahead(size_t count, std::function<Value(size_t index)> compute)
      : count_(count), compute_(std::move(compute)) {
    const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, mostThreads);
    for (size_t thread = 0; thread < threads; ++thread) startNext();
  }

  // At most `count` times. Throws what the value's computation threw.
  Value next() {
    std::future<Value> oldest = std::move(pending_.front());
    pending_.pop_front();
    oldest.wait();
    startNext();
    return oldest.get();
  }

 private:
  // Also bounds how many values wait in memory.
  static constexpr size_t mostThreads = 16;

  void startNext() {
    if (started_ < count_) pending_.push_back(std::async(std::launch::async, compute_, started_++));
  }

  size_t count_;
  size_t started_ = 0;
  std::function<Value(size_t)> compute_;
  std::deque<std::future<Value>> pending_;
};

}  // namespace gpuowl
