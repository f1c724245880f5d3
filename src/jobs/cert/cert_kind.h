// Certification as a kind of work: a Cert= line squares the residue in M<exponent>.cert, to check a proof.
#pragma once

#include "work/work_kind.h"

namespace gpuowl {

const WorkKind& certKind();
JobPointer certJob(u32 exponent, u32 squarings);

}  // namespace gpuowl
