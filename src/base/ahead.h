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
  // At least one value, and at most `mostAhead` or one for each core, is under way or waiting.
  Ahead(size_t count, std::function<Value(size_t index)> compute, size_t mostAhead = 16)
      : count_(count), compute_(std::move(compute)) {
    const size_t threads = std::min<size_t>(std::thread::hardware_concurrency(), mostAhead);
    for (size_t thread = 0; thread < std::max<size_t>(threads, 1); ++thread) startNext();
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
  void startNext() {
    if (started_ < count_) pending_.push_back(std::async(std::launch::async, compute_, started_++));
  }

  size_t count_;
  size_t started_ = 0;
  std::function<Value(size_t)> compute_;
  std::deque<std::future<Value>> pending_;
};

}  // namespace gpuowl
