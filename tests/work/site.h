// A work folder and a worker for it. Exponents below 10000 never open its device for a test.
#pragma once

#include <fstream>

#include "jobs/kinds.h"
#include "support/test_device.h"
#include "support/work_folder.h"
#include "work/station.h"
#include "work/workers.h"

namespace gpuowl {

const std::chrono::milliseconds pastTheLease = LockTerms().lease + std::chrono::seconds(5);

// As `>>` does. Windows refuses a file while it is being renamed, and the user then tries again.
inline void appendAsShell(const std::filesystem::path& file, const std::string& text) {
  while (!(std::ofstream(file, std::ios::app) << text)) sleepFor(std::chrono::milliseconds(1));
}

struct Site : WorkFolder {
  Site() { settings.folder = path(); }

  WorkQueue queue() const { return {settings, job, allKinds(), log, stop.get_token()}; }
  Ending work() {
    WorkQueue shared = queue();
    return runQueue(shared, {{station}}, log, stop.get_token());
  }
  Workbench bench() {
    return {.backend = [this](EngineChoice, u32) -> Backend& { return exact; }, .device = testDevice};
  }
  // To its end, but not recorded.
  Result compute(ClaimedTask& task) { return task.task->run(bench()).result.value(); }

  std::vector<SavedJob> saved() const { return savedJobs(path(), allKinds()); }
  size_t said(std::string_view part) const { return countOf(log.captured(), part); }

  // A lock as another process leaves it.
  void leaveLock(const std::string& name, const std::string& holder,
                 std::chrono::milliseconds age = {}) const {
    write(name, holder);
    std::filesystem::last_write_time(*this / name, std::filesystem::file_time_type::clock::now() - age);
  }

  QueueSettings settings;
  JobSettings job;
  Log log = Log::toMemory();
  std::stop_source stop;
  GmpBackend exact;
  Station station{testDevice(), {}, {}, false, allKinds(), log};
};

}  // namespace gpuowl
