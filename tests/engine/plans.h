// What the engine's tests share.
#pragma once

#include "engine/fft_engine.h"
#include "support/test_device.h"

namespace gpuowl {

inline KernelTarget testTarget(u32 computeUnits = 1) {
  return {computeUnits, testDevice().computeCapability >= 70 ? testDevice().computeCapability : 0, ""};
}

// Each costs PoCL seconds to compile, so the tests share them. Between them they have every prime radix,
// idle threads, several rounds, and every layout.
constexpr const char* shortestPlan =
    "columns 4.4 tile 2 threads 8x1 ahead 0, middle 1, rows 4.4 threads 8x1 ahead 0, panel 16, whole "
    "separate";
constexpr const char* halvedPlan =
    "columns 3.6.5 tile 4 threads 32x1 ahead 1, middle 1, rows 7.4.2 threads 16x1 ahead 0, panel 4, halves "
    "separate";
constexpr const char* threePassPlan =
    "columns 2.13 tile 8 threads 32x1 ahead 0, middle 9, rows 11.8 threads 32x1 ahead 0, panel 792, whole "
    "separate";
constexpr const char* largeRadixPlan =
    "columns 10.32 tile 2 threads 32x1 ahead 0, middle 1, rows 15.16 threads 16x1 ahead 1, panel 8, whole "
    "separate";

}  // namespace gpuowl
