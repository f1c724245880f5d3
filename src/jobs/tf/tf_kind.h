// Trial factoring as a kind of work: Factor= lines.
#pragma once

#include "jobs/tf/factor_job.h"
#include "work/work_kind.h"

namespace gpuowl {

const WorkKind& factoringKind();
JobPointer factoringJob(FactorJob job);

}  // namespace gpuowl
