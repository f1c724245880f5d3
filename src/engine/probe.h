// An exact check of an engine on a full-size number, in time linear in the exponent.
//
// The inverse of a small number q modulo 2^p-1 has the digits of a fraction, which look random to the
// transform. Its power 2^k is right if multiplying by q^(2^k), which is still small, gives 1.
#pragma once

#include "engine/engine.h"

namespace gpuowl {

Residue probeValue(u32 exponent);

// Whether `result` is probeValue() squared `squarings` times. The cost doubles with each squaring.
bool isProbeResult(const Residue& result, u32 squarings);

// Overwrites register 0. The round-off is left for the caller to judge.
bool passesProbe(Engine& engine);

}  // namespace gpuowl
