// The exact engine: the oracle for the kernels, and the engine for exponents too small for an FFT.
#pragma once

#include "engine/engine.h"

namespace gpuowl {

std::unique_ptr<Engine> makeGmpEngine(u32 exponent);

class GmpBackend : public Backend {
 public:
  std::unique_ptr<Engine> create(u32 exponent, EngineChoice /*choice*/) override {
    return makeGmpEngine(exponent);
  }
  std::optional<u32> longerLength(u32 /*exponent*/, Transform /*transform*/) const override {
    return std::nullopt;
  }
  // The exponents that it serves are so small that any machine has this much for them.
  u64 memoryBytes() const override { return u64{256} << 20; }
};

}  // namespace gpuowl
