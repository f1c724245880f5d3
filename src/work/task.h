// An assignment in a worker's hands, whatever its kind: a primality test or a search for factors.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "factor/factor_search.h"
#include "primality/primality_test.h"
#include "work/assignment.h"
#include "work/file_lock.h"
#include "work/results.h"

namespace gpuowl {

class Station;

// Both name the same folder.
struct TaskSettings {
  TestSettings test{};
  FactorSettings factoring{};
};

// Throws InputError, quickly and without touching a file.
void requireRunnable(const Work& work, const TaskSettings& settings);

struct TaskProgress {
  double fraction = 0;
  double secondsLeft = 0;  // 0 until it is known
};

struct TaskHooks {
  Station& station;
  Station* twinStation = nullptr;  // for the second run of a twin; `station` if null
  std::function<bool()> stopRequested = [] { return false; };
  std::function<void(const TaskProgress&)> progress = [](const TaskProgress&) {};
};

class Task {
 public:
  // Locks the work for this object's life, or throws ExponentBusy. `claim` is null outside a pool.
  Task(Assignment assignment, const TaskSettings& settings, Log log, std::unique_ptr<FileLock> claim);

  const Assignment& assignment() const { return assignment_; }
  // A kill came between the end of this work and retire(), so its result may be recorded already.
  bool wasFinished() const { return wasFinished_; }
  // False if another machine has taken the work over.
  bool stillOurs() { return !claim_ || claim_->held(); }

  // Nothing after a stop, which a takeover causes too.
  std::optional<Result> run(const TaskHooks& hooks);
  void retire();

 private:
  Assignment assignment_;
  EngineChoice engine_;
  Log log_;
  std::unique_ptr<FileLock> claim_;
  std::unique_ptr<PrimalityTest> test_;  // one of these two is null
  std::unique_ptr<FactorSearch> search_;
  bool wasFinished_ = false;
};

struct TaskSummary {
  Work work;
  TaskProgress progress;
  bool running = false;
  bool finished = false;
  std::variant<TestSummary, FactorSummary> details;
};

// All work with a checkpoint in the folder: the tests, then the searches. Changes nothing.
std::vector<TaskSummary> summariseTasks(const std::filesystem::path& folder);

}  // namespace gpuowl
