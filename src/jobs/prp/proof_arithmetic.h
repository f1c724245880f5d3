// The powers that building and verifying a proof are made of.
#pragma once

#include <functional>
#include <optional>

#include "run/checked_engine.h"

namespace gpuowl {

// Thrown out of the arithmetic when a stop is requested.
struct ProofStopped {};

// The two sides of a verification's last equation.
struct ProofEquation {
  Residue left;
  Residue right;

  // Zero is what a dead device reads, and what middles that multiply to zero give for any claim.
  bool holds() const { return left == right && left.value() != 0; }
  bool operator==(const ProofEquation&) const = default;
};

class ProofArithmetic {
 public:
  using Register = Engine::Register;
  // The registers below this hold the odd powers for raise().
  static constexpr Register firstFreeRegister = 4;

  ProofArithmetic(CheckedEngine& engine, Log log) : engine_(engine), log_(std::move(log)) {}

  // Runs `work` until its equation holds, or fails twice with the same values, which no passing fault does.
  // Returns that equation, or nothing if `work` does. Throws DeviceFailure if faults keep coming.
  std::optional<ProofEquation> settle(const std::function<std::optional<ProofEquation>()>& work);

  // The rest is for use within `work`.
  void write(Register target, const Residue& value) { engine_->write(target, value); }
  void multiply(Register target, Register factor) { engine_->multiply(target, factor); }
  void square(Register target, u32 count);
  void raise(Register target, u64 power);
  Residue read(Register source) { return engine_.read(source); }

 private:
  void throwIfStopped() const;

  CheckedEngine& engine_;
  Log log_;
};

}  // namespace gpuowl
