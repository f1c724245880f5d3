// The powers that building and verifying a proof are made of, and their recovery from a device's faults.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "primality/proof.h"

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

  ProofArithmetic(const ProofDevice& device, u32 exponent, Log log);

  // Runs `work` until its equation holds, or fails twice with the same values, which no passing fault does.
  // Returns that equation, or nothing if `work` does. Throws RunError if faults keep coming.
  std::optional<ProofEquation> settle(const std::function<std::optional<ProofEquation>()>& work);

  // The rest is for use within `work`.
  void write(Register target, const Residue& value) { engine_->write(target, value); }
  void multiply(Register target, Register factor) { engine_->multiply(target, factor); }
  void square(Register target, u32 count);
  void raise(Register target, u64 power);
  Residue read(Register source);

 private:
  void throwIfStopped() const;
  void countFault(std::string_view fault);
  void recover(const Reading& reading);
  void replaceEngine();

  const ProofDevice& device_;
  u32 exponent_;
  Log log_;
  EngineChoice choice_;
  std::unique_ptr<Engine> ownEngine_;
  Engine* engine_;
  u32 faults_ = 0;
  bool roundOffSeen_ = false;
};

}  // namespace gpuowl
