// The checkpoint of a search: P/tf-LO-HI.ckpt, and the one before it (docs/factoring.md).
#pragma once

#include <optional>

#include "base/log.h"
#include "factor/job.h"
#include "factor/level.h"

namespace gpuowl {

struct SearchState {
  FactorJob job;
  u32 bits = 0;  // the level at work, or the last one searched
  LevelPosition position{};
  std::vector<mpz_class> factors{};  // primes, ascending
  u64 mhzDaysPerDay = 0;
  u64 savedAt = 0;  // seconds since 1970
  bool finished = false;
};

// For the holder of the exponent's lock.
class SearchFile {
 public:
  SearchFile(const std::filesystem::path& workFolder, FactorJob job);

  // The newest good state, with damaged files set aside; nothing for a new search. Throws RunError if
  // there are only damaged ones, and InputError for a newer format.
  std::optional<SearchState> load(const Log& log) const;
  void save(const SearchState& state) const;
  void remove() const;

 private:
  FactorJob job_;
  std::filesystem::path newest_;
  std::filesystem::path previous_;
};

// The newest readable state of each search in a work folder, by exponent.
std::vector<SearchState> listSearchStates(const std::filesystem::path& workFolder);

}  // namespace gpuowl
