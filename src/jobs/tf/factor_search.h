// One run of a search for factors, level by level.
#pragma once

#include "jobs/tf/search_file.h"
#include "work/work_kind.h"

namespace gpuowl {

// Takes `state` to its end or to a stop, and saves it. Logs progress and each factor as it is found.
void runSearch(SearchState& state, const SearchFile& file, const JobSettings& settings,
               const Workbench& bench, const Log& log);

double ghzDaysOf(const FactorJob& job);
// Of the whole job, by work.
TaskProgress progressOf(const SearchState& state);

}  // namespace gpuowl
