// What trial factoring is asked to do, how, and what it found.
#pragma once

#include <gmpxx.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "opencl/device.h"

namespace gpuowl {

constexpr u32 mostFactorBits = 95;

// Every prime factor q of 2^exponent-1 with 2^lowBits < q < 2^highBits.
struct FactorJob {
  u32 exponent = 0;
  u32 lowBits = 0;
  u32 highBits = 0;

  bool operator==(const FactorJob&) const = default;
};

// Throws InputError, quickly and without touching a file, if the job cannot be run.
void requireRunnable(const FactorJob& job);

struct FactorSettings {
  std::filesystem::path folder = ".";
  bool wholeRange = false;  // go on past the bit level that holds a factor
  std::chrono::duration<double> saveInterval = std::chrono::seconds(30);
  std::chrono::duration<double> logInterval = std::chrono::seconds(10);
  std::string compilerOptions{};
  bool timeKernels = false;
};

struct FactorProgress {
  u32 bits = 0;              // the level at work, 2^(bits-1) to 2^bits
  double fraction = 0;       // of the whole job, by work
  double secondsLeft = 0;    // 0 until it is known
  double ghzDaysPerDay = 0;  // likewise
};

// Both functions are called only on the thread that runs the search.
struct FactorHooks {
  Device device;
  std::function<bool()> stopRequested = [] { return false; };
  std::function<void(const FactorProgress&)> progress = [](const FactorProgress&) {};  // up to ten a second
};

// Saved with the finished search, and the same when asked for again.
struct FactorOutcome {
  // Searched completely. It ends below the job's range if a factor stopped the search.
  FactorJob covered;
  // Primes, ascending. One below the range is a part of a composite factor within it.
  std::vector<mpz_class> factors;
  std::chrono::sys_seconds finishedAt{};
};

}  // namespace gpuowl
