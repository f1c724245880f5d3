// What -bench and -tune are asked to measure. Neither touches a work file.
#pragma once

#include <functional>
#include <vector>

#include "base/errors.h"
#include "engine/lengths.h"
#include "engine/opencl_backend.h"

namespace gpuowl {

struct MeasureSettings {
  std::vector<u32> exponents;  // none for one double check and one first-time test of today
  EngineChoice choice{};
  std::function<bool()> stopRequested = [] { return false; };
};

// Throws InputError if any of them cannot be run, before time is spent on the others.
inline std::vector<u32> exponentsToMeasure(const OpenClBackend& backend, const MeasureSettings& settings) {
  std::vector<u32> exponents = settings.exponents;
  if (exponents.empty()) exponents = {76'000'021, 149'447'533};
  for (const u32 exponent : exponents) {
    if (runsOnGmp(exponent, settings.choice.length)) {
      throw InputError("exponent " + std::to_string(exponent) + " runs on GMP: the device starts at " +
                       std::to_string(smallestFftExponent));
    }
    backend.plans(exponent, settings.choice);
  }
  return exponents;
}

}  // namespace gpuowl
