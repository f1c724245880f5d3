// Nothing can check the product of the terms. A fault in it invents no factor, but wipes out those gathered
// so far. So terms are gathered in short parts, and each part goes into two totals, which must agree.
#include "jobs/pm1/stage_two.h"

#include <algorithm>

#include "jobs/pm1/paired_terms.h"

namespace gpuowl::pm1 {

namespace {

// In squarings; ending a part takes about 7.
constexpr u32 partCost = 2500;

class StageTwo : public Stage {
 public:
  StageTwo(Engine& engine, Bounds bounds, const StageTwoPlan& plan, State state, u32 checkInterval)
      : engine_(engine), bounds_(bounds), state_(std::move(state)), walk_(engine) {
    walk_.setBase(*state_.verified);
    terms_ = std::visit(
        [&](auto shape) { return startTerms(engine, walk_, state_.covered, bounds.b2, shape); }, plan.shape);
    interval_ = std::max(checkInterval, 20 * terms_->checkCost());
    engine_.copy(partRegister, SquareWalk::one);
    const Residue gathered = state_.gathered();
    engine_.write(totalRegister, gathered);
    engine_.write(totalAgainRegister, gathered);
  }

  u64 position() const override { return positionAt(terms_->covered()); }

  bool advance(u32 budget, u64 horizon) override {
    // The last position is reached a few numbers before the end, by rounding.
    const bool toTheEnd = horizon >= positionAt(bounds_.b2);
    u32 spent = 0;
    while (spent < budget && !checkDue() && (toTheEnd || position() < horizon)) {
      const u32 cost = terms_->step();
      spent += cost;
      unchecked_ += cost;
      inPart_ += cost;
      if (inPart_ >= partCost) endPart();
    }
    return spent >= budget;
  }

  bool checkDue() const override {
    return terms_->covered() == bounds_.b2 || (hasMoved() && unchecked_ >= interval_);
  }

  State capture(Health& health) override {
    if (!hasMoved()) return state_;
    endPart();
    std::future<Reading> first = engine_.read(totalRegister);
    std::future<Reading> second = engine_.read(totalAgainRegister);
    // From the host again, or terms made from a wrong x would pass.
    walk_.setBase(*state_.verified);
    Health ofTerms;
    terms_->check(ofTerms);

    // The earlier readings have the cause of what the later ones show.
    state_.termProduct = std::make_shared<const Residue>(health.receive(first));
    const Residue again = health.receive(second);
    if (ofTerms.symptom && !health.symptom) health = ofTerms;
    health.require(!isFalseZero(again), Symptom::stuck);
    health.require(again == *state_.termProduct, Symptom::mismatch);
    state_.covered = terms_->covered();
    unchecked_ = 0;
    return state_;
  }

 private:
  u64 positionAt(u32 covered) const { return u64{state_.bits} + stageTwoIterations(bounds_.b1, covered); }
  bool hasMoved() const { return terms_->covered() != state_.covered; }

  void endPart() {
    engine_.multiply(totalRegister, partRegister);
    engine_.multiply(totalAgainRegister, partRegister);
    engine_.copy(partRegister, SquareWalk::one);
    inPart_ = 0;
  }

  Engine& engine_;
  Bounds bounds_;
  State state_;
  SquareWalk walk_;
  std::unique_ptr<Terms> terms_;
  // In squarings.
  u32 interval_ = 0;
  u32 unchecked_ = 0;
  u32 inPart_ = 0;
};

}  // namespace

std::unique_ptr<Stage> startStageTwo(Engine& engine, Bounds bounds, const StageTwoPlan& plan, State state,
                                     u32 checkInterval) {
  return std::make_unique<StageTwo>(engine, bounds, plan, std::move(state), checkInterval);
}

}  // namespace gpuowl::pm1
