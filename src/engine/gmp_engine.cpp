#include "engine/gmp_engine.h"

#include <limits>
#include <map>
#include <utility>

#include "engine/convolver.h"

namespace gpuowl {

namespace {

class GmpConvolver : public Convolver {
 public:
  explicit GmpConvolver(std::map<Operand, Residue>& operands) : operands_(operands) {}

  void convolve(Operands targets, Operands taps, Operands values) override {
    const size_t reach = taps.size() - 1;
    for (size_t index = 0; index < targets.size(); ++index) {
      mpz_class sum = 0;
      for (size_t step = 0; step <= 2 * reach; ++step) {
        if (values[index + step] == zero) continue;
        const Residue& tap = operands_.at(taps[std::max(step, reach) - std::min(step, reach)]);
        sum += tap.value() * operands_.at(values[index + step]).value();
      }
      operands_.insert_or_assign(targets[index], Residue(operands_.at(taps[0]).exponent(), sum));
    }
  }

  void carry(Operand /*target*/) override {}

 private:
  std::map<Operand, Residue>& operands_;
};

class GmpEngine : public Engine {
 public:
  explicit GmpEngine(u32 exponent) : exponent_(exponent) {}

  u32 exponent() const override { return exponent_; }
  Transform transform() const override { return {}; }
  std::string description() const override { return "exact arithmetic with GMP"; }

  void write(Register target, const Residue& value) override { registers_.insert_or_assign(target, value); }
  void copy(Register target, Register source) override { write(target, registers_.at(source)); }
  void multiply(Register target, Register factor) override {
    write(target, registers_.at(target) * registers_.at(factor));
  }

  void square(Register target, u32 count) override {
    for (u32 step = 0; step < count; ++step) {
      multiply(target, target);
      applyFault(target, 1);
    }
  }

  u32 squareMinusTwo(Register target, u32 count, u32 shift) override {
    Residue& value = registers_.at(target);
    for (u32 step = 0; step < count; ++step) {
      shift = static_cast<u32>(u64{shift} * 2 % exponent_);
      value = value * value - Residue::powerOfTwo(exponent_, shift + 1);
      applyFault(target, shift + 1);
    }
    return shift;
  }

  void squareAndTriple(Register target, const std::vector<bool>& triples) override {
    for (const bool triple : triples) {
      square(target, 1);
      if (triple) write(target, registers_.at(target) * Residue(exponent_, 3));
    }
  }

  void prepare(Operand target, Register source) override {
    operands_.insert_or_assign(target, registers_.at(source));
  }

  void multiplyByOperand(Register target, Operand factor, std::optional<Operand> less) override {
    const Residue& whole = operands_.at(factor);
    write(target, registers_.at(target) * (less ? whole - operands_.at(*less) : whole));
    applyFault(target, 1);
  }

  u64 operandBytes() const override { return Residue::byteCount(exponent_); }

  std::unique_ptr<Convolver> convolver(Operand /*first*/, u32 /*count*/) override {
    return std::make_unique<GmpConvolver>(operands_);
  }

  std::future<Reading> read(Register source) override {
    std::promise<Reading> promise;
    promise.set_value({registers_.at(source), std::exchange(roundOff_, 0), std::exchange(stalled_, false),
                       std::exchange(damaged_, false)});
    return promise.get_future();
  }

  void inject(Fault fault) override { fault_ = fault; }

 private:
  void applyFault(Register target, u32 bitOfTwo) {
    if (!fault_) return;
    const Fault fault = *std::exchange(fault_, std::nullopt);
    Residue& value = registers_.at(target);
    if (fault.kind == Fault::Kind::flip) {
      value = value + Residue::powerOfTwo(exponent_, static_cast<u32>(fault.seed % exponent_));
    } else if (fault.kind == Fault::Kind::two) {
      value = Residue::powerOfTwo(exponent_, bitOfTwo);
    } else {
      value = Residue(exponent_, 0);
    }
    if (fault.kind == Fault::Kind::nan) roundOff_ = std::numeric_limits<double>::quiet_NaN();
    if (fault.kind == Fault::Kind::stall) stalled_ = true;
    if (fault.kind == Fault::Kind::memory) damaged_ = true;
  }

  u32 exponent_;
  std::map<Register, Residue> registers_;
  std::map<Operand, Residue> operands_;
  std::optional<Fault> fault_;
  double roundOff_ = 0;
  bool stalled_ = false;
  bool damaged_ = false;
};

}  // namespace

std::unique_ptr<Engine> makeGmpEngine(u32 exponent) { return std::make_unique<GmpEngine>(exponent); }

}  // namespace gpuowl
