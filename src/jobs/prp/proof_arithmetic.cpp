#include "jobs/prp/proof_arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>

namespace gpuowl {

namespace {

// A 64-bit power takes about 18 multiplications with windows of 3 bits, 21 with 2 bits and 32 with one.
constexpr int powerWindowBits = 3;
static_assert(ProofArithmetic::firstFreeRegister == 1 << (powerWindowBits - 1));

constexpr u32 squaringsBetweenStopChecks = 64;
constexpr auto proofProgressInterval = std::chrono::minutes(1);

}  // namespace

std::optional<ProofEquation> ProofArithmetic::settle(
    const std::function<std::optional<ProofEquation>()>& work) {
  // One that fails is not yet a fault of the device: the claim may be false.
  return engine_.attempt("the proof", [&] {
    std::optional<ProofEquation> first = work();
    if (!first || first->holds()) return first;
    log_.write(fmt::format("proof of M{}: it does not verify; doing it again", engine_.exponent()));
    engine_.release();
    if (work() != first) throw Unhealthy{{Symptom::mismatch}};
    return first;
  });
}

void ProofArithmetic::throwIfStopped() const {
  if (engine_.bench().stopRequested()) throw ProofStopped();
}

void ProofArithmetic::square(Register target, u32 count) {
  auto lastReport = std::chrono::steady_clock::now();
  for (u32 done = 0; done < count; done += squaringsBetweenStopChecks) {
    throwIfStopped();
    engine_->square(target, std::min(count - done, squaringsBetweenStopChecks));
    if (const auto now = std::chrono::steady_clock::now(); now - lastReport >= proofProgressInterval) {
      log_.write(fmt::format("proof of M{}: {}% of {} squarings", engine_.exponent(), u64{done} * 100 / count,
                             count));
      lastReport = now;
    }
  }
}

void ProofArithmetic::raise(Register target, u64 power) {
  throwIfStopped();
  if (power == 0) return write(target, Residue(engine_.exponent(), 1));

  // Register i gets the power 2i+1.
  engine_->copy(0, target);
  engine_->square(target, 1);
  for (Register odd = 1; odd < firstFreeRegister; ++odd) {
    engine_->copy(odd, odd - 1);
    multiply(odd, target);
  }

  // Takes the highest window off `power`, ending it at a set bit: its register, and the count of bits below.
  const auto takeWindow = [&power] {
    int below = std::max(static_cast<int>(std::bit_width(power)) - powerWindowBits, 0);
    below += std::countr_zero(power >> below);
    const auto odd = static_cast<Register>(power >> below >> 1);
    power &= (u64{1} << below) - 1;
    return std::pair(odd, static_cast<u32>(below));
  };
  auto [first, squaringsLeft] = takeWindow();
  engine_->copy(target, first);
  while (power != 0) {
    const auto [odd, below] = takeWindow();
    engine_->square(target, squaringsLeft - below);
    multiply(target, odd);
    squaringsLeft = below;
  }
  square(target, squaringsLeft);
}

}  // namespace gpuowl
