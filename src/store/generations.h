// The saves of one job: SERIES-NUMBER.ckpt in its folder, of which the newest few are kept
// (docs/file-formats.md). They are numbered in the order of saving, not by progress, which a rollback lowers.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/log.h"
#include "store/checked_header.h"
#include "store/job_folder.h"

namespace gpuowl {

constexpr u32 defaultGenerations = 3;

// One thread at a time may use it. It throws what JobFolder does.
class Generations {
 public:
  // `series` begins with the name of the job's kind in lower case, and differs from job to job.
  Generations(JobFolder& folder, std::string series, Log log);

  const std::string& series() const { return series_; }

  // Gives `parse` the newest file, and after each DamagedCheckpoint sets that aside and gives it the one
  // before. False for a new job. Throws RunError if there are only damaged ones, and passes on InputError.
  bool load(u64 sizeLimit, const std::function<void(Bytes)>& parse);
  // Sets aside the file that load() ended with, and all saved since.
  void disown(std::string_view reason);

  void save(Bytes file, u32 kept = defaultGenerations) const;

  // Removes all the files, the newest last. The damaged ones, and with `keepAll` all, move to
  // kept/`keptName`.
  void retire(const std::string& keptName, bool keepAll) const;

  // The rest changes nothing, and needs no claim on the folder.

  // Those that have files in `folder` and begin with `prefix`.
  static std::vector<std::string> seriesIn(const std::filesystem::path& folder, std::string_view prefix);
  // Gives `parse` the start and the size of each file from the newest on, for as long as it throws
  // DamagedCheckpoint. Returns why it took none, or else nothing. Throws FileError.
  static std::optional<std::string> peek(const std::filesystem::path& folder, const std::string& series,
                                         const std::function<void(Bytes start, u64 fileBytes)>& parse);

 private:
  void setAside(const std::filesystem::path& file, std::string_view reason) const;

  JobFolder& folder_;
  std::string series_;
  Log log_;
  i64 loadedNumber_ = 0;
};

}  // namespace gpuowl
