// Trial factoring as a kind of work: Factor= lines.
#pragma once

#include "jobs/tf/factor_job.h"
#include "work/work_kind.h"

namespace gpuowl {

const WorkKind& factoringKind();
JobPointer factoringJob(FactorJob job);

// Of a result line, as mfaktc computes it.
std::string factoringChecksum(const Json& result, std::string_view version);

}  // namespace gpuowl
