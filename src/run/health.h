// What the host makes of readings from the device.
#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <string_view>

#include "engine/engine.h"

namespace gpuowl {

enum class Symptom {
  roundOff,
  invalid,
  stall,
  memory,
  stuck,
  mismatch,     // twin runs, or two copies of one value, differ
  miscomputed,  // the engine fails its check against GMP
  // These three show that something went wrong since the last verified state, but not where.
  jacobi,
  replay,
  gerbicz,
};

std::string_view describe(Symptom symptom);

// Whether the symptom casts doubt on every state since the last verified one.
bool discreditsUnverified(Symptom symptom);

// Of one or more readings. The first symptom is kept, as the cause of any others.
struct Health {
  using Clock = std::chrono::steady_clock;

  std::optional<Symptom> symptom{};
  u32 lane = 0;  // of the reading that showed it
  double roundOff = 0;
  Clock::time_point arrival{};  // of the first reading

  Residue receive(Reading reading, u32 fromLane = 0);
  Residue receive(std::future<Reading>& pending, u32 fromLane = 0) {
    return receive(pending.get(), fromLane);
  }
  void require(bool condition, Symptom otherwise) {
    if (!condition && !symptom) symptom = otherwise;
  }
};

// Compares a few operations on a full-size pseudo-random residue with GMP's results, to catch a driver that
// miscompiles the kernels. Overwrites registers 0 and 1.
std::future<Health> checkEngine(Engine& engine, bool multiplying);

}  // namespace gpuowl
