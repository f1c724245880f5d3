// Checks a device against values that are known to be right, without touching any work file.
#pragma once

#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "base/log.h"
#include "engine/engine.h"

namespace gpuowl {

// A further line of the table, for work that does not go through an Engine. It fails by returning
// false or by throwing.
struct ExtraCheck {
  std::string name;
  std::function<bool()> run;
};

struct SelfTestSettings {
  bool quick = false;  // a few short lengths, instead of all that fit the device
  bool legacy = false;
  std::vector<NumberType> types{NumberType::fp64};
  u64 deviceMemory = std::numeric_limits<u64>::max();  // bytes
  std::vector<ExtraCheck> extraChecks{};
  std::function<bool()> stopRequested = [] { return false; };
};

enum class SelfTestVerdict { passed, failed, stopped };

// Writes a table and the verdict to `log`. A device that throws fails the test, and nothing is thrown.
SelfTestVerdict runSelfTest(Backend& backend, const SelfTestSettings& settings, const Log& log);

}  // namespace gpuowl
