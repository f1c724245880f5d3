#include "jobs/pm1/square_walk.h"

namespace gpuowl::pm1 {

SquareWalk::SquareWalk(Engine& engine) : engine_(engine) {
  engine_.write(one, Residue(engine.exponent(), 1));
}

void SquareWalk::setBase(const Residue& x) {
  engine_.write(scratch, x);
  engine_.prepare(base, scratch);
}

void SquareWalk::raise(Register target, const mpz_class& power) {
  engine_.copy(target, one);
  for (size_t bit = mpz_sizeinbase(power.get_mpz_t(), 2); bit-- > 0;) {
    engine_.square(target, 1);
    if (mpz_tstbit(power.get_mpz_t(), bit) != 0) engine_.multiplyByOperand(target, base, std::nullopt);
  }
}

void SquareWalk::start(u32 u, u32 stepLength, Operand target, u32 scale) {
  u_ = u;
  stepLength_ = stepLength;
  current_ = target;
  raise(scratch, mpz_class(u) * u * scale);
  engine_.prepare(target, scratch);
  raise(scratch, mpz_class(2) * stepLength * stepLength * scale);
  engine_.prepare(ratioOfRatios, scratch);
  raise(ratio, (mpz_class(2) * u + stepLength) * stepLength * scale);
}

// The power is an operand already, so the ratio need not become one.
void SquareWalk::step(Operand target) {
  engine_.copy(scratch, ratio);
  engine_.multiplyByOperand(scratch, current_, std::nullopt);
  engine_.prepare(target, scratch);
  engine_.multiplyByOperand(ratio, ratioOfRatios, std::nullopt);
  u_ += stepLength_;
  current_ = target;
}

}  // namespace gpuowl::pm1
