// The powers x^(u^2) for u in steps of equal length, at two products a step, since the second difference of
// the squares is constant. Both the table and the giant steps of stage 2 are such walks.
#pragma once

#include "engine/engine.h"

namespace gpuowl::pm1 {

class SquareWalk {
 public:
  using Register = Engine::Register;
  using Operand = Engine::Operand;

  // The walk's own. Register 0 is the caller's, as are all from the first free ones on.
  enum : Register { one = 1, scratch, ratio, firstFreeRegister };
  enum : Operand { base, ratioOfRatios, firstFreeOperand };

  // In squarings, about.
  static constexpr u32 stepCost = 5;

  explicit SquareWalk(Engine& engine);

  // Makes `x` the operand `base`.
  void setBase(const Residue& x);
  void raise(Register target, const mpz_class& power);

  // Both leave x^(scale u^2) in `target`, where it must stay until the next step. A step also leaves it in
  // `scratch`.
  void start(u32 u, u32 stepLength, Operand target, u32 scale = 1);
  void step(Operand target);
  u32 u() const { return u_; }

 private:
  Engine& engine_;
  u32 u_ = 0;
  u32 stepLength_ = 0;
  Operand current_ = 0;
};

}  // namespace gpuowl::pm1
