// One piece of work, as a line of worktodo.txt or the command line asks for it (docs/gimps.md).
#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "factor/job.h"
#include "primality/job.h"

namespace gpuowl {

using Work = std::variant<Job, FactorJob>;

u32 exponentOf(const Work& work);
// "LL", "PRP", "Cert" or "TF".
std::string_view kindOf(const Work& work);
// Whether both compute the same thing, whatever their assignment IDs.
bool sameWork(const Work& first, const Work& second);
// "LL 44497", "PRP 1063/1485761479", "TF 1063 from 2^20 to 2^40": it differs unless sameWork().
std::string describe(const Work& work);

struct Assignment {
  Work work;
  std::string id{};        // PrimeNet's 32 upper-case hex digits, or empty
  bool firstTime = false;  // a Test= line
  bool wantsPm1 = false;   // the line says that P-1 factoring is still to be done
};

// Checks the form only: requireRunnable() judges the numbers. Throws InputError.
Assignment parseAssignment(std::string_view line);

// "P,LO,HI". Throws InputError.
FactorJob parseFactorRange(std::string_view text);

}  // namespace gpuowl
