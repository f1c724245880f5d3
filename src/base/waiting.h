// A wait that a stop ends.
//
// The standard's own can hang for ever on Windows: it ends through a semaphore,
// which in MinGW's GCC 12 can miss its wake-up. So tools/lint refuses all that rests on such a semaphore.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace gpuowl {

// A stop, and a condition that comes true without a notification, are seen within 50 ms.
template <class Condition>
void waitUnlessStopped(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                       const std::stop_token& stop, Condition condition) {
  while (!stop.stop_requested() && !condition()) changed.wait_for(lock, std::chrono::milliseconds(50));
}

}  // namespace gpuowl
