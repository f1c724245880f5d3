// The checkpoints of a search: P/tf-LO-HI-N.ckpt (docs/factoring.md).
#pragma once

#include <optional>

#include "jobs/tf/factor_job.h"
#include "jobs/tf/level.h"
#include "store/generations.h"

namespace gpuowl {

constexpr std::string_view searchSeriesPrefix = "tf-";

struct SearchState {
  FactorJob job;
  u32 bits = 0;  // the level at work, or the last one searched
  LevelPosition position{};
  std::vector<mpz_class> factors{};  // primes, ascending
  // Another program has searched the classes below `importedClass` in all levels up to `importedBits`.
  u32 importedBits = 0;
  u32 importedClass = 0;
  std::string id{};  // of the assignment that it last ran under
  bool unsafe = false;
  bool wholeRange = false;
  u64 mhzDaysPerDay = 0;
  u64 savedAt = 0;  // seconds since 1970
  bool finished = false;

  double ghzDaysPerDay() const { return static_cast<double>(mhzDaysPerDay) / 1000; }
};

// A file of `series` in the folder of an exponent. Throws as takeCheckedHeader() does.
SearchState parseSearchState(Bytes bytes, const std::filesystem::path& folder, const std::string& series);

// It throws what Generations does.
class SearchFile {
 public:
  SearchFile(JobFolder& folder, const FactorJob& job, const Log& log);

  // The newest good state; nothing for a new search.
  std::optional<SearchState> load();
  void save(const SearchState& state) const;
  void retire() const;

 private:
  std::filesystem::path folder_;
  Generations generations_;
};

}  // namespace gpuowl
