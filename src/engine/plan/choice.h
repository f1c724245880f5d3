// Which plan an exponent gets, from a device's limits and what was measured on it.
#pragma once

#include "engine/engine.h"
#include "engine/plan/tuning.h"

namespace gpuowl {

// For each number type that the choice leaves open and the device can run, the best plan that is known. If
// there is none, throws InputError with the cause.
std::vector<Plan> contenders(u32 exponent, EngineChoice choice, const Device& device, const Limits& limits,
                             const Tuning& tuning);

// The fastest of them, or nothing if it takes a timing to tell.
std::optional<Plan> knownWinner(const std::vector<Plan>& plans, const Tuning& tuning);

}  // namespace gpuowl
