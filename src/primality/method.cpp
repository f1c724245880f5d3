#include "primality/method.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/probe.h"

namespace gpuowl {

Residue Finding::receive(Reading reading) {
  if (arrival == Clock::time_point()) arrival = Clock::now();
  require(!reading.stalled, Symptom::stall);
  require(!std::isnan(reading.roundOff), Symptom::invalid);
  require(reading.healthy(), Symptom::roundOff);
  roundOff = std::max(roundOff, reading.roundOff);
  return std::move(reading.value);
}

u32 startShiftFor(u32 exponent, u32 shift, u32 iteration) {
  return timesPower(shift, exponent / 2 + 1, iteration, exponent);
}

u32 randomShift(u32 exponent) {
  std::random_device random;
  return std::uniform_int_distribution<u32>(1, exponent - 1)(random);
}

std::future<Finding> checkEngine(Engine& engine, TestKind kind) {
  return std::async(std::launch::async,
                    [pending = startProbe(engine, kind != TestKind::lucasLehmer)]() mutable {
                      Probe probe = pending.get();
                      // A random value's round-off cannot be repeated, so it would pass for a fault of the
                      // hardware.
                      if (probe.exact)
                        probe.reading.roundOff = std::min(probe.reading.roundOff, roundOffLimit);
                      Finding finding;
                      finding.receive(std::move(probe.reading));
                      finding.require(probe.exact, Symptom::miscomputed);
                      return finding;
                    });
}

}  // namespace gpuowl
