#include "jobs/tf/factor_job.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/residue.h"

namespace gpuowl {

void requireRunnable(const FactorJob& job) {
  if (!isPrime(job.exponent)) {
    throw InputError(
        fmt::format("the exponent {} is not prime, and trial factoring needs a prime one", job.exponent));
  }
  if (job.lowBits >= job.highBits) {
    throw InputError(fmt::format("the range 2^{} to 2^{} is empty: its low end must be below its high end",
                                 job.lowBits, job.highBits));
  }
  if (job.highBits > mostFactorBits) {
    throw InputError(
        fmt::format("the range ends at 2^{}, past the limit of 2^{}", job.highBits, mostFactorBits));
  }
}

}  // namespace gpuowl
