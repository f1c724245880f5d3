// One trial factoring job in a work folder: from its checkpoint, or from the start, to a result.
#pragma once

#include <memory>
#include <optional>

#include "base/log.h"
#include "factor/job.h"

namespace gpuowl {

// The order that gives exactly one result wherever a kill falls: run(), record the outcome unless that
// same result is already recorded, take the job off the queue, retire().
class FactorSearch {
 public:
  // Calls requireRunnable(), then locks the job for the life of this object, or throws ExponentBusy.
  FactorSearch(FactorJob job, FactorSettings settings, Log& log);
  ~FactorSearch();

  // Returns nothing after a clean stop. A search that has finished but is not retired gives the same
  // outcome again, without using a device. Logs progress and each factor as it is found, but not the
  // result. Throws InputError or RunError, with the checkpoint intact.
  std::optional<FactorOutcome> run(const FactorHooks& hooks);

  // Removes a finished search's files.
  void retire();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

struct FactorSummary {
  FactorJob job;
  FactorProgress progress;  // as of the checkpoint
  std::vector<mpz_class> factors;
  std::chrono::sys_seconds savedAt;
  bool running = false;
  bool finished = false;  // but not retired: a kill came between. Its result may not be recorded yet.
};

// The searches with a checkpoint in a work folder, by exponent. Changes nothing.
std::vector<FactorSummary> summariseFactorSearches(const std::filesystem::path& folder);

}  // namespace gpuowl
