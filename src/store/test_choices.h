// What the user has chosen for a test. It is saved with the test, and lasts until it is chosen anew.
#pragma once

#include <optional>

#include "base/integers.h"

namespace gpuowl {

enum class TwinMode { afterFault, always, mixed, never };

// Nothing stands for no choice.
struct TestChoices {
  std::optional<TwinMode> twin{};
  std::optional<u32> proofPower{};  // 0 for no proof
  std::optional<u32> saveStep{};    // keep a permanent checkpoint every so many iterations; 0 for none
  std::optional<u32> generations{};
  std::optional<bool> keepAll{};  // the last checkpoints of a composite too, as those of a prime always are

  TestChoices over(const TestChoices& earlier) const {
    const auto either = [](const auto& first, const auto& second) { return first ? first : second; };
    return {either(twin, earlier.twin), either(proofPower, earlier.proofPower),
            either(saveStep, earlier.saveStep), either(generations, earlier.generations),
            either(keepAll, earlier.keepAll)};
  }
  bool operator==(const TestChoices&) const = default;
};

}  // namespace gpuowl
