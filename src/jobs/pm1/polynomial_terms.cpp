// With u running over the n numbers below D/2 that are prime to the stride D, let
//
//     f(X) = product of x^u (X + 1/X) - x^2u - 1 = product of (X x^u - 1) (X - x^u) / X
//
// Then f(x^mD) covers every mD +- u. It has the same coefficient f_j at X^j and X^-j, and needs no inverse of
// x. With r = x^(D/2) and 2mj = (m+j)^2 - m^2 - j^2, the values are a convolution:
//
//     r^(n^2 + m^2) f(x^mD) = sum over j of f_j r^(n^2 - j^2) * r^((m+j)^2)
//
// The first factors are its taps. The second lie in a ring, whose oldest make way for a block of terms.
#include "jobs/pm1/polynomial_terms.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>

#include "engine/convolver.h"
#include "jobs/pm1/stage.h"
#include "jobs/pm1/strides.h"

namespace gpuowl::pm1 {

namespace {

class PolynomialTerms : public Terms {
 public:
  PolynomialTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high, PolynomialShape shape)
      : engine_(engine),
        walk_(walk),
        shape_(shape),
        high_(high),
        covered_(low),
        convolver_(engine.convolver(firstEntry, shape.entries())),
        free_(shape.entries()),
        firstTerm_(nearestStep(low + 1, shape.stride)),
        nextTerm_(firstTerm_),
        nextPower_(std::max(firstTerm_, shape.degree) - shape.degree) {
    std::iota(free_.begin(), free_.end(), Operand{firstEntry});
    std::deque<Operands> factors = planFactors();
    for (; factors.size() > 1; factors.erase(factors.begin(), factors.begin() + 2)) {
      factors.push_back(planProduct(factors[0], factors[1]));
    }
    taps_ = factors.front();
    planScaling();
  }

  u32 covered() const override { return covered_; }

  u32 step() override {
    if (script_.empty()) planBlock();
    const Step next = std::move(script_.front());
    script_.pop_front();
    next.action();
    return next.cost;
  }

  u32 checkCost() const override { return 2 * shape_.stride; }

  // The last term depends on every tap and on all the walk so far. Here it is formed factor by factor.
  void check(Health& health) override {
    const mpz_class degree = shape_.degree;
    const mpz_class term = nextTerm_ - 1;
    const mpz_class centre = term * shape_.stride;
    walk_.raise(scratch, degree * centre);
    engine_.multiply(scratch, lastTerm);
    std::future<Reading> leftReading = engine_.read(scratch);

    engine_.prepare(constant, SquareWalk::one);
    prepareAs(point, centre);
    prepareAs(ratio, 2);
    walk_.raise(power, 1);
    walk_.raise(powerAbove, centre + 1);
    walk_.raise(scratch, (degree * degree + term * term) * (shape_.stride / 2));
    for (u32 u = 1; u < shape_.stride / 2; u += 2) {
      if (std::gcd(u, shape_.stride) == 1) {
        engine_.prepare(spare, power);
        engine_.multiplyByOperand(scratch, point, spare);
        engine_.prepare(spare, powerAbove);
        engine_.multiplyByOperand(scratch, spare, constant);
      }
      multiply(power, ratio);
      multiply(powerAbove, ratio);
    }
    std::future<Reading> rightReading = engine_.read(scratch);

    const Residue left = health.receive(leftReading);
    const Residue right = health.receive(rightReading);
    health.require(!isFalseZero(left), Symptom::stuck);
    health.require(left == right, Symptom::mismatch);
  }

 private:
  using Operand = Engine::Operand;
  using Operands = std::vector<Operand>;

  enum : Engine::Register { scratch = SquareWalk::scratch, lastTerm = firstTermsRegister, power, powerAbove };
  enum : Operand { constant = SquareWalk::firstFreeOperand, ratio, point, spare, firstEntry };

  // The work is planned ahead in pieces, so that a stop need not wait for the whole.
  struct Step {
    u32 cost;
    std::function<void()> action;
  };
  void plan(u32 cost, std::function<void()> action) { script_.push_back({cost, std::move(action)}); }

  Operands take(size_t count) {
    Operands taken(free_.end() - static_cast<std::ptrdiff_t>(count), free_.end());
    free_.resize(free_.size() - count);
    return taken;
  }

  // For the power r^((place - n)^2), once the taps are made.
  Operand inRing(u32 place) const { return free_[place % free_.size()]; }

  void multiply(Engine::Register target, Operand factor) {
    engine_.multiplyByOperand(target, factor, std::nullopt);
  }

  void prepareAs(Operand target, const mpz_class& powerOfX) {
    walk_.raise(scratch, powerOfX);
    engine_.prepare(target, scratch);
  }

  // A polynomial is its coefficients from X^0 up.
  std::deque<Operands> planFactors() {
    plan(10, [this] {
      engine_.write(scratch, Residue(engine_.exponent(), -1));
      engine_.prepare(constant, scratch);
      prepareAs(ratio, 2);
      walk_.raise(power, 1);
    });
    std::deque<Operands> factors;
    for (u32 u = 1; u < shape_.stride / 2; u += 2) {
      if (std::gcd(u, shape_.stride) == 1) {
        plan(6, [this, factor = factors.emplace_back(take(2))] {
          engine_.prepare(factor[1], power);
          engine_.copy(scratch, power);
          multiply(scratch, factor[1]);
          engine_.prepare(spare, scratch);
          engine_.copy(scratch, SquareWalk::one);
          engine_.multiplyByOperand(scratch, constant, spare);
          engine_.prepare(factor[0], scratch);
        });
      }
      plan(1, [this] { multiply(power, ratio); });
    }
    return factors;
  }

  Operands planProduct(const Operands& first, const Operands& second) {
    Operands product = take(first.size() + second.size() - 1);
    const size_t reach = first.size() - 1;
    for (size_t done = 0; done < product.size(); done += Convolver::mostTargets) {
      const auto targets =
          std::span(product).subspan(done, std::min<size_t>(product.size() - done, Convolver::mostTargets));
      Operands values;
      for (size_t place = done; place < done + targets.size() + 2 * reach; ++place) {
        const size_t degree = std::max(place, reach) - std::min(place, reach);
        values.push_back(degree < second.size() ? second[degree] : Convolver::zero);
      }
      planConvolution({targets.begin(), targets.end()}, first, values);
    }
    for (const Operands* used : {&first, &second}) free_.insert(free_.end(), used->begin(), used->end());
    return product;
  }

  void planConvolution(const Operands& targets, const Operands& taps, const Operands& values) {
    plan(static_cast<u32>(1 + targets.size() * taps.size() / 64),
         [=, this] { convolver_->convolve(targets, taps, values); });
    for (const Operand target : targets) plan(2, [=, this] { convolver_->carry(target); });
  }

  // r^(n^2 - j^2) is the product of r^(2k+1) for k from j to n-1. Those wait in the ring's places.
  void planScaling() {
    plan(40, [this] {
      prepareAs(ratio, shape_.stride);
      walk_.raise(power, shape_.stride / 2);
    });
    for (u32 k = 0; k < shape_.degree; ++k) {
      plan(2, [=, this] {
        engine_.prepare(inRing(k), power);
        multiply(power, ratio);
      });
    }
    plan(1, [this] { engine_.copy(power, SquareWalk::one); });
    for (u32 j = shape_.degree; j-- > 0;) {
      plan(4, [=, this] {
        multiply(power, inRing(j));
        engine_.copy(scratch, power);
        multiply(scratch, taps_[j]);
        engine_.prepare(taps_[j], scratch);
      });
    }
  }

  // The first terms may reach below r^0, where the powers repeat.
  void planPower(u32 index) {
    const u32 degree = shape_.degree;
    const Operand target = inRing(degree + index);
    if (index + degree == std::max(firstTerm_, degree)) {
      return plan(200, [=, this] { walk_.start(index, 1, target, shape_.stride / 2); });
    }
    plan(SquareWalk::stepCost, [=, this] {
      walk_.step(target);
      if (firstTerm_ + index <= degree) engine_.prepare(inRing(degree - index), scratch);
    });
  }

  void planBlock() {
    const u32 end = std::min(nextTerm_ + shape_.block, nearestStep(high_, shape_.stride) + 1);
    for (; nextPower_ < end + shape_.degree; ++nextPower_) planPower(nextPower_);
    Operands values;
    for (u32 place = nextTerm_; place < end + 2 * shape_.degree; ++place) values.push_back(inRing(place));
    const Operands terms(values.begin(), values.begin() + (end - nextTerm_));
    planConvolution(terms, taps_, values);
    for (const Operand term : terms) plan(1, [=, this] { multiply(partRegister, term); });
    plan(2, [this, end, last = terms.back()] {
      engine_.copy(lastTerm, SquareWalk::one);
      multiply(lastTerm, last);
      nextTerm_ = end;
      covered_ = std::min(high_, end * shape_.stride - shape_.stride / 2);
    });
  }

  Engine& engine_;
  SquareWalk& walk_;
  PolynomialShape shape_;
  u32 high_;
  u32 covered_;
  std::unique_ptr<Convolver> convolver_;
  Operands free_;  // in the end, the ring
  Operands taps_;
  std::deque<Step> script_;
  u32 firstTerm_;
  u32 nextTerm_;
  u32 nextPower_;
};

}  // namespace

std::unique_ptr<Terms> startTerms(Engine& engine, SquareWalk& walk, u32 low, u32 high,
                                  PolynomialShape shape) {
  return std::make_unique<PolynomialTerms>(engine, walk, low, high, shape);
}

}  // namespace gpuowl::pm1
