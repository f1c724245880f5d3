#include "run/health.h"

#include <algorithm>
#include <cmath>

#include "engine/probe.h"

namespace gpuowl {

std::string_view describe(Symptom symptom) {
  switch (symptom) {
    case Symptom::roundOff:
      return "round-off above 0.4";
    case Symptom::invalid:
      return "data that is not a number (NaN)";
    case Symptom::stall:
      return "a wait on the device that ran out";
    case Symptom::memory:
      return "data that changed in the device's memory";
    case Symptom::stuck:
      return "a residue stuck at 0, 2 or -2";
    case Symptom::mismatch:
      return "two computations of one residue that differ";
    case Symptom::miscomputed:
      return "squarings of a random residue that differ from the CPU's";
    case Symptom::jacobi:
      return "a failed Jacobi check";
    case Symptom::replay:
      return "a residue that differs when it is computed again";
    default:
      return "a failed Gerbicz check";
  }
}

bool discreditsUnverified(Symptom symptom) {
  return symptom == Symptom::jacobi || symptom == Symptom::replay || symptom == Symptom::gerbicz;
}

Residue Health::receive(Reading reading, u32 fromLane) {
  if (arrival == Clock::time_point()) arrival = reading.arrival;
  if (!symptom && !reading.healthy()) lane = fromLane;
  // A stall leaves data that looks damaged, and damage leaves data that looks badly rounded.
  require(!reading.stalled, Symptom::stall);
  require(!reading.damaged, Symptom::memory);
  require(!std::isnan(reading.roundOff), Symptom::invalid);
  require(reading.healthy(), Symptom::roundOff);
  roundOff = std::max(roundOff, reading.roundOff);
  return std::move(reading.value);
}

std::future<Health> checkEngine(Engine& engine, bool multiplying) {
  return std::async(std::launch::async, [pending = startProbe(engine, multiplying)]() mutable {
    Probe probe = pending.get();
    // A random value's round-off cannot be repeated, so it would pass for a fault of the hardware.
    if (probe.exact) probe.reading.roundOff = std::min(probe.reading.roundOff, roundOffLimit);
    Health health;
    health.receive(std::move(probe.reading));
    health.require(probe.exact, Symptom::miscomputed);
    return health;
  });
}

}  // namespace gpuowl
