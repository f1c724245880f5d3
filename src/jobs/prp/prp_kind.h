// The probable-prime test in base 3 as a kind of work: PRP= and PRPDC= lines.
#pragma once

#include "work/work_kind.h"

namespace gpuowl {

const WorkKind& prpKind();
// Known factors, in ascending order, make it a test of the cofactor. `residueType` is 2, 3 or 4, or 0
// for the usual one.
JobPointer prpJob(u32 exponent, std::vector<mpz_class> factors = {}, u32 residueType = 0);

}  // namespace gpuowl
