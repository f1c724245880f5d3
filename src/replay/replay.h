// -replay: repeats the stretches between a test's kept checkpoints, and gives one verdict
// (docs/verifying.md). They have a queue and results of their own, below replay/, which any number of
// processes can share.
#pragma once

#include "replay/kept_test.h"
#include "work/workers.h"

namespace gpuowl {

class Replay {
 public:
  // `site` is the work folder's, or the pool's. Changes no file. Throws InputError.
  Replay(const std::filesystem::path& keptFolder, const QueueSettings& site, JobSettings settings);

  // Until every stretch is settled, here or by others, or a stop. It ends with the report.
  Ending run(const std::vector<Worker>& workers, const Log& log, const std::stop_token& stop);
  // After run(): whether another could get further.
  bool workLeft() const { return workLeft_; }

 private:
  KeptTest test_;
  JobSettings settings_;
  QueueSettings queue_;
  bool workLeft_ = true;
};

}  // namespace gpuowl
