#include "jobs/pm1/paired_terms.h"

#include <algorithm>
#include <numeric>

#include "jobs/pm1/stage.h"

namespace gpuowl::pm1 {

namespace {

// The offsets are prime to 6.
constexpr u32 tableStep = 6;
// In steps: what it costs to start a walk anew.
constexpr u32 longestDetour = 40;

class PairedTerms : public Terms {
 public:
  PairedTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high, PairingShape shape)
      : engine_(engine),
        walk_(walk),
        high_(high),
        covered_(low),
        pairing_(shape),
        largestOffset_(std::ranges::max(pairing_.offsets())),
        unbuilt_(shape.entries),
        segment_{low, low, {}} {
    planNextSegment();
    const std::vector<u32>& offsets = pairing_.offsets();
    std::iota(unbuilt_.begin(), unbuilt_.end(), 0);
    std::ranges::sort(unbuilt_, std::greater(),
                      [&](u32 entry) { return std::pair(offsets[entry] % tableStep, offsets[entry]); });
  }

  u32 covered() const override { return covered_; }
  u32 step() override { return unbuilt_.empty() ? takeGiantStep() : buildEntry(); }
  u32 checkCost() const override { return static_cast<u32>(pairing_.offsets().size()); }

  // One equation covers the table, the giant steps and the product with a difference. With G = x^((mD)^2) and
  // S the sum of the u^2, (G - x) times all the table must be x^(S + (mD)^2) - x^(S + 1).
  void check(Health& health) override {
    constexpr Engine::Register scratch = SquareWalk::scratch;
    engine_.copy(scratch, SquareWalk::one);
    engine_.multiplyByOperand(scratch, giant, SquareWalk::base);
    mpz_class sum = 0;
    for (u32 entry = 0; const u32 offset : pairing_.offsets()) {
      engine_.multiplyByOperand(scratch, table + entry++, std::nullopt);
      sum += mpz_class(offset) * offset;
    }
    std::future<Reading> leftReading = engine_.read(scratch);
    walk_.raise(scratch, sum + mpz_class(walk_.u()) * walk_.u());
    std::future<Reading> wholeReading = engine_.read(scratch);
    walk_.raise(scratch, sum + 1);
    std::future<Reading> lessReading = engine_.read(scratch);

    const Residue left = health.receive(leftReading);
    const Residue whole = health.receive(wholeReading);
    const Residue less = health.receive(lessReading);
    health.require(!isFalseZero(left), Symptom::stuck);
    health.require(left == whole - less, Symptom::mismatch);
  }

 private:
  enum : Engine::Operand { giant = SquareWalk::firstFreeOperand, table };

  void planNextSegment() {
    if (segment_.high == high_) return;
    nextSegment_ = std::async(std::launch::async, &Pairing::plan, &pairing_, segment_.high, high_);
  }

  u32 buildEntry() {
    const u32 entry = unbuilt_.back();
    const u32 offset = pairing_.offsets()[entry];
    const u32 distance = offset - walk_.u();
    u32 steps = distance / tableStep;
    if (distance % tableStep != 0 || steps > longestDetour) {
      walk_.start(offset, tableStep, table + entry);
      steps = longestDetour;
    }
    while (walk_.u() != offset) walk_.step(walk_.u() + tableStep == offset ? table + entry : giant);

    unbuilt_.pop_back();
    const u32 stride = pairing_.stride();
    if (unbuilt_.empty()) walk_.start(nearestStep(covered_ + 1, stride) * stride, stride, giant);
    return steps * SquareWalk::stepCost;
  }

  u32 takeGiantStep() {
    if (covered_ == segment_.high) {
      segment_ = nextSegment_.get();
      nextTerm_ = 0;
      planNextSegment();
    }
    const std::vector<Term>& terms = segment_.terms;
    const size_t firstTerm = nextTerm_;
    const auto termIsHere = [&] {
      return nextTerm_ < terms.size() && terms[nextTerm_].step * pairing_.stride() == walk_.u();
    };
    if (!termIsHere()) walk_.step(giant);
    for (; termIsHere(); ++nextTerm_) {
      engine_.multiplyByOperand(partRegister, giant, table + terms[nextTerm_].entry);
    }

    // Later terms cover nothing below the next step less the largest offset.
    const u32 nextStep = walk_.u() + pairing_.stride();
    const u32 sure = nextStep > largestOffset_ ? std::min(nextStep - largestOffset_, segment_.high) - 1 : 0;
    covered_ = nextTerm_ == terms.size() ? segment_.high : std::max(covered_, sure);
    return static_cast<u32>(nextTerm_ - firstTerm) + SquareWalk::stepCost;
  }

  Engine& engine_;
  SquareWalk& walk_;
  u32 high_;
  u32 covered_;
  Pairing pairing_;
  u32 largestOffset_;
  std::vector<u32> unbuilt_;  // the entries, the next to be built last
  Segment segment_;
  std::future<Segment> nextSegment_;
  size_t nextTerm_ = 0;
};

}  // namespace

std::unique_ptr<Terms> startTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high, PairingShape shape) {
  return std::make_unique<PairedTerms>(engine, walk, low, high, shape);
}

}  // namespace gpuowl::pm1
