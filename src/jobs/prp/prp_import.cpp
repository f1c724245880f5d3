#include "jobs/prp/prp_import.h"

#include <fmt/core.h>

#include <bit>

namespace gpuowl {

namespace {

// product^(2^block - 1) * 3, by doubling the run of ones in the power.
Residue expandGerbiczProduct(const ForeignSave& save, CheckedEngine& engine) {
  constexpr Engine::Register result = 0;
  constexpr Engine::Register product = 1;
  constexpr Engine::Register factor = 2;
  engine->write(product, save.data);
  engine->copy(result, product);
  for (int bit = static_cast<int>(std::bit_width(save.block)) - 2; bit >= 0; --bit) {
    engine->copy(factor, result);
    engine->square(result, save.block >> (bit + 1));
    engine->multiply(result, factor);
    if ((save.block >> bit & 1) != 0) {
      engine->square(result, 1);
      engine->multiply(result, product);
    }
  }
  engine->write(factor, Residue(save.exponent(), 3));
  engine->multiply(result, factor);
  return engine.read(result);
}

}  // namespace

Residue recoverPrpResidue(const ForeignSave& save, CheckedEngine& engine) {
  // The save's res64 would not show a fault in the last step, and no Gerbicz check looks back this far.
  Residue residue = engine.attempt("the import", [&] {
    Residue first = expandGerbiczProduct(save, engine);
    if (first.value() == 0 || first != expandGerbiczProduct(save, engine))
      throw Unhealthy{{Symptom::mismatch}};
    return first;
  });
  if (residue.res64() != save.res64) {
    throw InputError(
        fmt::format("the {} save of iteration {} is wrong: its data gives the residue {:016x}, not {:016x}",
                    save.program, save.iteration, residue.res64(), save.res64));
  }
  return residue;
}

}  // namespace gpuowl
