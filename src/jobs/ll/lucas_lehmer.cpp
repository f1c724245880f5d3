#include "jobs/ll/lucas_lehmer.h"

#include <algorithm>

namespace gpuowl {

namespace {

Residue squareMinus(const Residue& residue, u32 subtrahend) {
  return {residue.exponent(), residue.value() * residue.value() - subtrahend};
}

// 0 leads to -2, and that to 2, which the sequence never leaves.
bool isStuck(const Residue& residue, bool atEnd) {
  const mpz_class& value = residue.value();
  const bool minusTwo =
      mpz_scan0(value.get_mpz_t(), 0) == 1 && mpz_scan0(value.get_mpz_t(), 2) == residue.exponent();
  return minusTwo || value == 2 || (value == 0 && !atEnd);
}

class LucasLehmer : public Method {
 public:
  LucasLehmer(std::vector<Lane> lanes, const Checkpoint& checkpoint)
      : lanes_(std::move(lanes)), total_(checkpoint.record.total), iteration_(checkpoint.current.iteration) {
    for (const Lane& lane : lanes_) lane.engine->write(0, checkpoint.current.residue->shifted(shiftOf(lane)));
  }

  u32 prepare(u32 budget, u32 /*horizon*/) override {
    const u32 left = total_ - iteration_;
    if (left > lastStretch) return std::min(budget, left - lastStretch);
    return left > 1 ? std::min(budget, left - 1) : 1;
  }

  void advance(u32 count) override {
    for (const Lane& lane : lanes_) lane.engine->squareMinusTwo(0, count, shiftOf(lane));
    iteration_ += count;
  }

  // The loop ends a test from these states.
  bool checkDue() const override { return total_ - iteration_ == lastStretch || total_ - iteration_ <= 1; }

  std::future<Finding> capture(bool thorough) override {
    std::future<Reading> first = lanes_.front().engine->read(0);
    std::future<Reading> second;
    if (thorough || lanes_.size() > 1) second = lanes_.back().engine->read(0);
    return std::async(std::launch::async, [first = std::move(first), firstShift = shiftOf(lanes_.front()),
                                           second = std::move(second), secondShift = shiftOf(lanes_.back()),
                                           secondLane = static_cast<u32>(lanes_.size() - 1),
                                           iteration = iteration_, atEnd = iteration_ == total_]() mutable {
      Finding finding;
      const auto residue = std::make_shared<const Residue>(finding.receive(first).unshifted(firstShift));
      const bool same =
          !second.valid() || finding.receive(second, secondLane).unshifted(secondShift) == *residue;
      finding.require(!isStuck(*residue, atEnd), Symptom::stuck);
      finding.require(same, Symptom::mismatch);
      finding.state = {iteration, residue};
      return finding;
    });
  }

 private:
  u32 shiftOf(const Lane& lane) const {
    return shiftAfter(lane.startShift, iteration_, lane.engine->exponent());
  }

  std::vector<Lane> lanes_;
  u32 total_;
  u32 iteration_;
};

}  // namespace

std::unique_ptr<Method> startLucasLehmer(std::vector<Lane> lanes, const Checkpoint& checkpoint) {
  return std::make_unique<LucasLehmer>(std::move(lanes), checkpoint);
}

std::optional<Symptom> auditLucasLehmer(const TestState& verified, const TestState& state, u32 replayLimit,
                                        const std::stop_token& abandoned) {
  // (s_k - 2 | N) is -1 from k = 1 on. After a fault it is constant only from the next iteration, so that one
  // is judged: then a state that passes has no successors that fail. The symbol is rightly 0 once a term
  // has shared a factor with N.
  const u32 exponent = state.residue->exponent();
  if (mpz_jacobi(squareMinus(*state.residue, 4).value().get_mpz_t(), mersenneNumber(exponent).get_mpz_t()) ==
      1) {
    return Symptom::jacobi;
  }
  if (exponent > replayLimit) return std::nullopt;
  Residue residue = *verified.residue;
  for (u32 step = verified.iteration; step < state.iteration && !abandoned.stop_requested(); ++step) {
    residue = squareMinus(residue, 2);
  }
  return residue == *state.residue ? std::nullopt : std::optional(Symptom::replay);
}

bool isLucasLehmerStep(const Residue& residue, const Residue& next) {
  return squareMinus(residue, 2) == next;
}

}  // namespace gpuowl
