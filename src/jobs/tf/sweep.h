// Drives a Searcher over a level, in rounds whose size follows the device's speed.
#pragma once

#include <functional>

#include "jobs/tf/searcher.h"

namespace gpuowl {

// Called after each round with its divisors of 2^p-1 and the position up to which all is searched and
// checked. Returns whether to go on.
using RoundHandler = std::function<bool(const LevelPosition&, const std::vector<mpz_class>& divisors)>;

// Returns whether it reached the end of the level. If not, the searcher is of no further use.
bool sweepLevel(Searcher& searcher, const Level& level, LevelPosition from, const RoundHandler& handler);

// All the divisors of 2^p-1 that survive the sieve, ascending.
std::vector<mpz_class> searchLevel(const SearchPlan& plan, const Level& level);

// Whether the level's own sieve and kernels find a known factor in a few segments of its class.
bool findsFactor(const SearchPlan& plan, u32 exponent, const mpz_class& factor);

// GHz-days a day, over about `seconds` once the rounds have reached their size.
double measureSpeed(const SearchPlan& plan, const Level& level, double seconds);

// With the arithmetic that is faster on the device. OpenCL does not tell how strong its FP64 is, so both
// are timed, once in a process.
SearchPlan fastestPlan(SearchPlan plan, const Level& level);

}  // namespace gpuowl
