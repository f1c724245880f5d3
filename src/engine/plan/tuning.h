// What was measured on one kind of device: the fastest plan for each transform, and what it can be relied on
// for.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "engine/plan/reliance.h"

namespace gpuowl {

struct TimedPlan {
  Plan plan;
  double microseconds = 0;  // per iteration
};

using Tuning = std::map<Transform, TimedPlan>;

// A heading with the format's version, then a time and a plan on each line. Text that is anything else,
// even in one line, gives no plans.
Tuning parseTuning(std::string_view text);
std::string formatTuning(const Tuning& tuning);

// In the user's cache folder, if there is one, and named for the device and its driver.
std::optional<std::filesystem::path> tuningFile(const Device& device);

// The plans built in for the device, with those of its file in their place.
Tuning loadTuning(const Device& device);
// Puts one plan into the device's file. Throws RunError if that cannot be written.
void storeTuning(const Device& device, const TimedPlan& winner);

// What a device was seen not to bear is kept beside its plans. Neither call fails: a lesson that is lost is
// only learnt again. Storing nothing forgets it.
std::optional<Reliance> loadReliance(const Device& device);
void storeReliance(const Device& device, std::optional<Reliance> reliance);

}  // namespace gpuowl
