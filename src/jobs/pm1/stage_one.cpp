// The power is cut into blocks e of L bits, from its low end, so that each block takes x to x^(2^L) 3^e. A
// stretch of blocks leads from a verified residue b to x. With D the product of the residues at the starts of
// its blocks and S the sum of their e, it must satisfy D * x = b * D^(2^L) * 3^S. The first block may be
// short, as it starts from 1.
#include "jobs/pm1/stage_one.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuowl::pm1 {

namespace {

// The `count` bits below bit `top`, the highest first.
std::vector<bool> bitsBelow(const mpz_class& number, u32 top, u32 count) {
  std::vector<bool> bits(count);
  for (u32 index = 0; index < count; ++index) bits[index] = mpz_tstbit(number.get_mpz_t(), top - 1 - index);
  return bits;
}

mpz_class lowBits(mpz_class number, u32 count) {
  mpz_fdiv_r_2exp(number.get_mpz_t(), number.get_mpz_t(), count);
  return number;
}

class StageOne : public Stage {
 public:
  StageOne(Engine& engine, const mpz_class& power, u32 block, State state, u32 checkInterval)
      : engine_(engine),
        power_(power),
        length_(static_cast<u32>(mpz_sizeinbase(power.get_mpz_t(), 2))),
        block_(block),
        interval_(std::max(checkInterval, 4 * block)),
        state_(std::move(state)),
        position_(state_.bits) {
    engine_.write(base, *state_.verified);
    engine_.write(value, state_.unverified ? *state_.unverified : *state_.verified);
    beginStretch();
    if (state_.checkProduct) engine_.write(product, *state_.checkProduct);
  }

  u64 position() const override { return position_; }

  bool advance(u32 budget, u64 horizon) override {
    if (position_ == end_) return raiseProduct(budget);
    if (position_ != state_.verifiedBits && (length_ - position_) % block_ == 0)
      engine_.multiply(product, value);
    const u32 leftInBlock = (length_ - position_ - 1) % block_ + 1;
    const auto count = static_cast<u32>(std::min<u64>({budget, leftInBlock, horizon - position_}));
    engine_.squareAndTriple(value, bitsBelow(power_, length_ - position_, count));
    position_ += count;
    return count == budget;
  }

  bool checkDue() const override { return raised_ == block_; }

  State capture(Health& health) override {
    if (checkDue()) {
      check(health);
    } else if (position_ != state_.bits) {
      std::future<Reading> valueReading = engine_.read(value);
      std::future<Reading> productReading = engine_.read(product);
      state_.bits = position_;
      state_.unverified = std::make_shared<const Residue>(health.receive(valueReading));
      state_.checkProduct = std::make_shared<const Residue>(health.receive(productReading));
    }
    return state_;
  }

 private:
  enum : Engine::Register { value, product, base, raised };

  // A stretch ends with a block, and leaves no rest of under half an interval.
  void beginStretch() {
    const u32 left = length_ - state_.verifiedBits;
    const u32 after = left < interval_ + interval_ / 2 ? 0 : std::min(left - interval_, length_ - position_);
    end_ = length_ - after / block_ * block_;
    raised_ = 0;
    engine_.copy(product, base);
  }

  // D^(2^L) 3^S = (D 3^(S div 2^L))^(2^L) 3^(S mod 2^L). A little at a time, which keeps a stop quick.
  bool raiseProduct(u32 budget) {
    if (raised_ == 0) {
      sum_ = 0;
      mpz_class blocks = lowBits(power_ >> (length_ - end_), end_ - state_.verifiedBits);
      for (; blocks != 0; blocks >>= block_) sum_ += lowBits(blocks, block_);
      mpz_class carried = sum_ >> block_;
      mpz_ui_pow_ui(carried.get_mpz_t(), 3, carried.get_ui());
      engine_.write(raised, Residue(engine_.exponent(), carried));
      engine_.multiply(raised, product);
    }
    const u32 count = std::min(budget, block_ - raised_);
    engine_.squareAndTriple(raised, bitsBelow(sum_, block_ - raised_, count));
    raised_ += count;
    return count == budget;
  }

  // No later check would see a fault in fetching the residue, so it is fetched twice.
  void check(Health& health) {
    std::future<Reading> first = engine_.read(value);
    std::future<Reading> second = engine_.read(value);
    engine_.multiply(raised, base);
    engine_.copy(base, value);
    engine_.multiply(product, value);
    std::future<Reading> leftReading = engine_.read(product);
    std::future<Reading> rightReading = engine_.read(raised);

    const auto residue = std::make_shared<const Residue>(health.receive(first));
    const Residue again = health.receive(second);
    const Residue left = health.receive(leftReading);
    const Residue right = health.receive(rightReading);
    // Zeros satisfy the equation, and so does a device that answers every read alike.
    const bool trivial =
        left.value() == 0 || (left == *residue && engine_.exponent() >= leastOrdinaryExponent);
    health.require(left == right && !trivial, Symptom::gerbicz);
    health.require(again == *residue, Symptom::mismatch);

    state_.verified = residue;
    state_.verifiedBits = position_;
    state_.dropUnverified();
    beginStretch();
  }

  Engine& engine_;
  const mpz_class& power_;
  u32 length_;
  u32 block_;
  u32 interval_;
  State state_;
  u32 position_;  // `product` holds the starts of the stretch's blocks before this
  u32 end_ = 0;
  mpz_class sum_;
  u32 raised_ = 0;  // squarings of the register `raised`
};

}  // namespace

// The product of the primes up to the k-th root of B1 brings each to its k-th power.
mpz_class stageOnePower(u32 exponent, u32 b1) {
  mpz_class power = mpz_class(exponent) * 2;
  for (u32 degree = std::bit_width(b1); degree > 0; --degree) {
    mpz_class factor = b1;
    mpz_root(factor.get_mpz_t(), factor.get_mpz_t(), degree);
    mpz_primorial_ui(factor.get_mpz_t(), factor.get_ui());
    power *= factor;
  }
  return power;
}

// A stretch of n iterations costs L squarings and n / L multiplications, which are worth about three each. At
// B1 = 100,000 that is 0.9%, and from 700,000 on 0.35%.
u32 checkBlockFor(u32 bits) { return static_cast<u32>(std::sqrt(3 * std::min(bits, 1'000'000U))); }

std::unique_ptr<Stage> startStageOne(Engine& engine, const mpz_class& power, u32 block, State state,
                                     u32 checkInterval) {
  return std::make_unique<StageOne>(engine, power, block, std::move(state), checkInterval);
}

}  // namespace gpuowl::pm1
