#include "primality/proof_arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/errors.h"

namespace gpuowl {

namespace {

// A 64-bit power takes about 18 multiplications with windows of 3 bits, 21 with 2 bits and 32 with one.
constexpr int powerWindowBits = 3;
static_assert(ProofArithmetic::firstFreeRegister == 1 << (powerWindowBits - 1));

constexpr u32 squaringsBetweenStopChecks = 64;
constexpr auto proofProgressInterval = std::chrono::minutes(1);
constexpr u32 mostProofFaults = 5;

struct UnhealthyReading {
  Reading reading;
};

}  // namespace

ProofArithmetic::ProofArithmetic(const ProofDevice& device, u32 exponent, Log log)
    : device_(device),
      exponent_(exponent),
      log_(std::move(log)),
      choice_(device.choice),
      engine_(device.engine) {
  if (engine_ == nullptr) replaceEngine();
  choice_.length = engine_->length();
}

void ProofArithmetic::replaceEngine() {
  ownEngine_.reset();
  ownEngine_ = device_.backend.create(exponent_, choice_);
  engine_ = ownEngine_.get();
  log_.write(fmt::format("proof of M{}: {}", exponent_, engine_->description()));
}

std::optional<ProofEquation> ProofArithmetic::settle(
    const std::function<std::optional<ProofEquation>()>& work) {
  faults_ = 0;
  std::optional<ProofEquation> failed;
  while (true) {
    try {
      std::optional<ProofEquation> equation = work();
      if (!equation || equation->holds() || equation == failed) return equation;
      countFault(failed ? "two runs differ" : "it does not verify");
      failed = std::move(equation);
    } catch (const UnhealthyReading& unhealthy) {
      recover(unhealthy.reading);
    }
  }
}

void ProofArithmetic::countFault(std::string_view fault) {
  if (++faults_ > mostProofFaults) {
    throw RunError(fmt::format("the device keeps failing on the proof of M{}: {}", exponent_, fault));
  }
  log_.write(fmt::format("proof of M{}: {}; doing it again", exponent_, fault));
}

void ProofArithmetic::recover(const Reading& reading) {
  if (reading.stalled) {
    countFault("a wait between groups ran out");
    if (!std::exchange(choice_.legacy, true)) replaceEngine();
  } else if (std::isnan(reading.roundOff)) {
    countFault("the data is not a number");
  } else {
    countFault(fmt::format("round-off {:.3f}", reading.roundOff));
    const std::optional<u32> longer =
        device_.backend.longerLength(exponent_, {NumberType::fp64, choice_.length});
    if (std::exchange(roundOffSeen_, true) && longer) {
      choice_.length = *longer;
      replaceEngine();
    }
  }
}

void ProofArithmetic::throwIfStopped() const {
  if (device_.stopRequested()) throw ProofStopped();
}

void ProofArithmetic::square(Register target, u32 count) {
  auto lastReport = std::chrono::steady_clock::now();
  for (u32 done = 0; done < count; done += squaringsBetweenStopChecks) {
    throwIfStopped();
    engine_->square(target, std::min(count - done, squaringsBetweenStopChecks));
    if (const auto now = std::chrono::steady_clock::now(); now - lastReport >= proofProgressInterval) {
      log_.write(fmt::format("proof of M{}: {}% of {} squarings", exponent_, u64{done} * 100 / count, count));
      lastReport = now;
    }
  }
}

void ProofArithmetic::raise(Register target, u64 power) {
  throwIfStopped();
  if (power == 0) return write(target, Residue(exponent_, 1));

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

Residue ProofArithmetic::read(Register source) {
  Reading reading = engine_->read(source).get();
  if (!reading.healthy()) throw UnhealthyReading{std::move(reading)};
  return std::move(reading.value);
}

}  // namespace gpuowl
