// What the engine's tests share.
#pragma once

#include "engine/device_engine.h"
#include "engine/probe.h"
#include "support/test_device.h"

namespace gpuowl {

inline Plan planOf(const std::string& text) { return parsePlan(text).value(); }

inline KernelTarget testTarget(u32 computeUnits = 1) {
  KernelTarget target = targetOf(testDevice(), mostReliance(testDevice()));
  target.computeUnits = computeUnits;
  return target;
}

inline std::unique_ptr<Engine> engineFor(const Plan& plan, u32 exponent, u32 computeUnits = 1) {
  return makeDeviceEngine(testDevice(), plan, exponent, testTarget(computeUnits));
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

// The same for the factor tree: every size of leaf, stage and tile.
constexpr const char* shortestIntegerPlan =
    "integer columns 8 tile 2 threads 8x1 ahead 0, middle 1, rows 2 leaves 2x4 threads 8x1 ahead 0, panel "
    "16, separate";
constexpr const char* threePassIntegerPlan =
    "integer columns 2.4 tile 8 threads 4x1 ahead 1, middle 4, rows 4.2 leaves 4x7 threads 32x1 ahead 1, "
    "panel 8, separate";
constexpr const char* longLeafIntegerPlan =
    "integer columns 4.16 tile 4 threads 32x1 ahead 0, middle 1, rows 16 leaves 2x9 threads 8x1 ahead 0, "
    "panel "
    "288, separate";
constexpr const char* narrowIntegerPlan =
    "integer columns 8.8 tile 2 threads 32x1 ahead 1, middle 2, rows 2.8 leaves 2x5 threads 16x1 ahead 1, "
    "panel 4, separate";

}  // namespace gpuowl
