// From a stage's residue to the prime factors that it has found.
#pragma once

#include <stop_token>
#include <vector>

#include "base/residue.h"
#include "jobs/pm1/bounds.h"

namespace gpuowl::pm1 {

// The factors that `value` shares with 2^p-1, ascending, without the known ones and without 2^p-1 itself.
// Each is verified. They are prime unless P-1 with these bounds cannot tell them apart. The GCD takes about
// 40 s at p = 140M and cannot be stopped; after a stop the answer is worthless. Throws RunError for a false
// factor.
std::vector<mpz_class> newFactors(const Residue& value, const std::vector<mpz_class>& known, Bounds bounds,
                                  const std::stop_token& stop = {});

}  // namespace gpuowl::pm1
