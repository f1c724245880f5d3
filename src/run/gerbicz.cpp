// A stretch starts from a verified residue b and has t blocks of L squarings. With D the product of the
// residues at the starts of the blocks, its last residue x must satisfy D * x = b * D^(2^L). Each stretch has
// its own L, so one can end on any iteration, the test's last above all. Shifted residues are a chain of
// squarings too, so the equation holds for them as they are.
#include "run/gerbicz.h"

#include <algorithm>
#include <cmath>

namespace gpuowl {

namespace {

// In squarings, about.
constexpr double multiplicationCost = 3;

class Gerbicz : public Method {
 public:
  Gerbicz(Lane lane, const Checkpoint& checkpoint)
      : engine_(*lane.engine),
        startShift_(lane.startShift),
        errors_(checkpoint.record.history.errors),
        iteration_(checkpoint.current.iteration),
        block_(checkpoint.current.block) {
    const TestState& verified = checkpoint.verified;
    engine_.write(value, checkpoint.current.residue->shifted(shiftOf(iteration_)));
    engine_.write(base, verified.residue->shifted(shiftOf(verified.iteration)));
    if (block_ == 0) return;
    // A state from between two checks is checked as soon as its block is complete.
    engine_.write(product, *checkpoint.current.product);
    end_ = iteration_ + block_ - (iteration_ - verified.iteration) % block_;
  }

  u32 prepare(u32 budget, u32 horizon) override {
    if (block_ == 0) beginStretch(std::min(horizon - iteration_, gerbiczInterval(errors_, iteration_)));
    const u32 left = end_ - iteration_;
    if (left > block_ || raised_ == block_) return std::min(budget, (left - 1) % block_ + 1);
    // D is complete as the last block begins. Raising it now, a little at a time, keeps a stop quick.
    if (raised_ == 0) engine_.copy(power, product);
    const u32 count = std::min(budget, block_ - raised_);
    engine_.square(power, count);
    raised_ += count;
    return 0;
  }

  void advance(u32 count) override {
    engine_.square(value, count);
    iteration_ += count;
    if (iteration_ != end_ && (end_ - iteration_) % block_ == 0) engine_.multiply(product, value);
  }

  bool checkDue() const override { return block_ != 0 && iteration_ == end_; }

  // The residue is read from the very register that is squared on or checked afterwards, so two readings
  // that agree are as good as the next check says that register was.
  std::future<Finding> capture(bool thorough) override {
    Readings readings;
    readings.residue = engine_.read(value);
    if (thorough) readings.again = engine_.read(value);
    if (checkDue()) {
      engine_.multiply(power, base);
      // Copied before the check uses it: afterwards, a fault would reach both copies and go unseen.
      engine_.copy(base, value);
      engine_.multiply(product, value);
      readings.power = engine_.read(power);
      readings.product = engine_.read(product);
      block_ = 0;
    } else if (thorough && block_ != 0) {
      readings.product = engine_.read(product);
    }
    return std::async(std::launch::async, judge, std::move(readings), iteration_, shiftOf(iteration_),
                      block_);
  }

 private:
  enum : Engine::Register { value, product, base, power };

  struct Readings {
    std::future<Reading> residue, again, power, product;
  };

  static Finding judge(Readings readings, u32 iteration, u32 shift, u32 block) {
    Finding finding;
    const auto receive = [&](std::future<Reading>& reading) {
      return reading.valid() ? std::make_shared<const Residue>(finding.receive(reading)) : nullptr;
    };
    const auto residue = receive(readings.residue);
    const auto again = receive(readings.again);
    const auto right = receive(readings.power);
    const auto left = receive(readings.product);

    finding.state = {iteration, std::make_shared<const Residue>(residue->unshifted(shift))};
    finding.require(residue->value() != 0, Symptom::gerbicz);
    finding.require(!again || again->unshifted(shift) == *finding.state.residue, Symptom::mismatch);
    if (right) {
      // Zeros satisfy the equation, and so does a device that answers every read alike. D can only be 1 by
      // chance for the smallest numbers.
      const bool trivial = left->value() == 0 || (*left == *residue && residue->exponent() > 64);
      finding.require(*left == *right && !trivial, Symptom::gerbicz);
      finding.verified = true;
    } else if (left) {
      finding.state.block = block;
      finding.state.product = left;
    }
    return finding;
  }

  // A stretch of n iterations costs L squarings and n / L multiplications. What whole blocks leave over
  // becomes the next stretch, and a very short one is simply done twice.
  void beginStretch(u32 length) {
    block_ = length <= 64 ? length : static_cast<u32>(std::sqrt(multiplicationCost * length));
    end_ = iteration_ + length / block_ * block_;
    raised_ = 0;
    engine_.copy(product, base);
  }

  u32 shiftOf(u32 iteration) const { return shiftAfter(startShift_, iteration, engine_.exponent()); }

  Engine& engine_;
  u32 startShift_;
  ErrorCounts errors_;
  u32 iteration_;
  u32 block_;  // 0 between stretches
  u32 end_ = 0;
  u32 raised_ = 0;  // `power` holds D^(2^raised_)
};

}  // namespace

// With m the cost of a multiplication, checks every n iterations cost 2 sqrt(m / n) of the time, and faults
// at a rate r cost r n. The sum is least at n = (m / r^2)^(1/3). One early fault says little about the rate.
u32 gerbiczInterval(const ErrorCounts& errors, u32 iteration) {
  constexpr double shortest = 500;
  constexpr double longest = 1'000'000;  // checks cost 0.35%
  constexpr double benefitOfDoubt = 100'000;
  const double faults =
      static_cast<double>(errors.gerbicz) + errors.invalid + errors.mismatch + errors.memory;
  if (faults == 0) return longest;
  const double rate = faults / (iteration + benefitOfDoubt);
  return static_cast<u32>(std::clamp(std::cbrt(multiplicationCost / (rate * rate)), shortest, longest));
}

std::unique_ptr<Method> GerbiczLoop::start() {
  return std::make_unique<Gerbicz>(Lane{&checkedLane(0, true), record().startShift}, checkpoint());
}

}  // namespace gpuowl
