// From the Gerbicz product in a PRP save of PRPLL or gpuowl 7 to the residue that it stands for.
#pragma once

#include "run/checked_engine.h"
#include "store/foreign_save.h"

namespace gpuowl {

// From about `block` squarings, done twice. Agreement with the save's res64 amounts to a Gerbicz check of the
// whole test so far. Throws InputError if they disagree, and DeviceFailure if the arithmetic keeps failing.
Residue recoverPrpResidue(const ForeignSave& save, CheckedEngine& engine);

}  // namespace gpuowl
