#include "work/workers.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <mutex>
#include <utility>

#include "work/station.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Runs `action` when the scope ends, in whatever way.
template <class Action>
class AtExit {
 public:
  explicit AtExit(Action action) : action_(std::move(action)) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

std::optional<Result> compute(Task& task, const Worker& worker, const std::stop_token& stop) {
  const Work& work = task.assignment().work;
  if (task.assignment().wantsPm1 && !task.wasFinished()) {
    worker.station.log().write(
        fmt::format("{}: its line still wants P-1 factoring, which this program does not do; "
                    "testing without it",
                    describe(work)));
  }
  const AtExit clearProgress([&] { worker.progress(work, std::nullopt); });
  return task.run({.station = worker.station,
                   .twinStation = worker.twinStation,
                   .stopRequested = [&] { return stop.stop_requested(); },
                   .progress = [&](const TaskProgress& progress) { worker.progress(work, progress); }});
}

void reportTakeover(const Task& task, const Log& log) {
  log.write(fmt::format("{}: another machine has taken it over", describe(task.assignment().work)));
}

void record(Task& task, const Result& result, WorkQueue& queue, const Log& log) {
  // The last line of a run, and shown even if it cannot be recorded yet.
  const AtExit showResult([&] { log.writeUnstamped(endLine(result)); });
  if (!queue.finish(task, result, log)) reportTakeover(task, log);
}

// The workers of one process. An idle one stays while another is busy: that one may fail, and more lines
// may come.
class Crew {
 public:
  Crew(WorkQueue& queue, size_t size, std::stop_token stop)
      : queue_(queue), stop_(std::move(stop)), setAside_(size) {}

  Ending work(const Worker& worker, size_t index) {
    while (std::unique_ptr<Task> task = next(index, worker.station.log())) {
      const AtExit release([&] {
        task.reset();
        const std::scoped_lock lock(mutex_);
        --busy_;
        changed_.notify_all();
      });
      if (!carryOut(*task, worker, index)) break;
    }
    return Ending::clean;
  }

  // For after all have ended.
  bool didWork() const { return didWork_; }
  bool paused() const { return paused_; }
  const Offer& lastOffer() const { return lastOffer_; }

 private:
  std::unique_ptr<Task> next(size_t index, const Log& log) {
    constexpr std::chrono::seconds pollInterval{2};
    std::unique_lock lock(mutex_);
    for (bool said = false; !stop_.stop_requested();) {
      lastOffer_ = queue_.take(setAside_[index], log);
      if (lastOffer_.task) {
        ++busy_;
        return std::move(lastOffer_.task);
      }
      if (busy_ == 0 && !lastOffer_.mayFreeUp) break;
      if (lastOffer_.mayFreeUp && !std::exchange(said, true)) {
        log.write("other machines have claimed the remaining work: waiting to see that they are alive");
      }
      changed_.wait_for(lock, stop_, pollInterval, [&, before = busy_] { return busy_ != before; });
    }
    return nullptr;
  }

  // Says whether the worker goes on.
  bool carryOut(Task& task, const Worker& worker, size_t index) {
    const std::string name = describe(task.assignment().work);
    std::optional<Result> result;
    try {
      result = compute(task, worker, stop_);
    } catch (const InputError& error) {
      queue_.reportRefusal(name, error.what());
      const std::scoped_lock lock(mutex_);
      setAside_[index].add(task.assignment());
      return true;
    } catch (const RunError& error) {
      // Work that fails on a second device is itself at fault, and must not end one worker after another.
      if (firstStationToFail(name, worker.station) == &worker.station) throw;
      queue_.reportRefusal(name, error.what());
      setAsideForAll(task.assignment());
      return true;
    }
    didWork_ = true;
    if (result) {
      record(task, *result, queue_, worker.station.log());
    } else if (!task.stillOurs()) {
      reportTakeover(task, worker.station.log());
    } else {
      // After -iters, no other worker is to take it further.
      setAsideForAll(task.assignment());
      paused_ = true;
      return false;
    }
    return true;
  }

  void setAsideForAll(const Assignment& assignment) {
    const std::scoped_lock lock(mutex_);
    for (SetAside& each : setAside_) each.add(assignment);
  }

  const Station* firstStationToFail(const std::string& work, const Station& station) {
    const std::scoped_lock lock(mutex_);
    return failures_.try_emplace(work, &station).first->second;
  }

  WorkQueue& queue_;
  std::stop_token stop_;
  std::atomic<bool> didWork_ = false;
  std::atomic<bool> paused_ = false;  // a task stopped before its end

  std::mutex mutex_;  // for the members below
  std::condition_variable_any changed_;
  std::vector<SetAside> setAside_;
  size_t busy_ = 0;
  std::map<std::string, const Station*> failures_;
  Offer lastOffer_;
};

Ending explainIdleness(const fs::path& queueFile, const Offer& offer, bool didWork, const Log& log) {
  const std::string name = fs::absolute(queueFile).string();
  if (offer.busy != 0 || didWork) {
    log.write(fmt::format("no {}work in '{}'{}", didWork ? "more " : "", name,
                          offer.busy != 0 ? " that others have not taken" : ""));
    return Ending::clean;
  }
  const bool exists = fs::exists(queueFile);
  log.error(
      fmt::format("no work: '{}' {}. Put a line such as DoubleCheck=77002949 or PRP=1,2,136279841,-1 in it, "
                  "or give an exponent: gpuowl 44497",
                  name,
                  !exists               ? "does not exist"
                  : offer.unusable != 0 ? "has no usable line"
                                        : "is empty"));
  if (fs::exists(fs::path(queueFile).replace_filename("worktodo-0.txt"))) {
    log.error(
        "worktodo-0.txt is PRPLL's queue and is not read: rename it to worktodo.txt, and run "
        "AutoPrimeNet with --gpuowl");
  }
  // A queue that has been worked through is no mistake.
  return exists && offer.unusable == 0 ? Ending::clean : Ending::refused;
}

}  // namespace

Ending guarded(const Log& log, const std::function<Ending()>& action) {
  try {
    return action();
  } catch (const WaitStopped&) {
    return Ending::clean;
  } catch (const InputError& error) {
    log.error(error.what());
    return Ending::refused;
  } catch (const std::bad_alloc&) {
    log.error("out of memory");
  } catch (const std::exception& error) {
    log.error(error.what());
  }
  return Ending::failed;
}

Ending runOne(const Work& work, WorkQueue& queue, const Worker& worker, const std::stop_token& stop) {
  const std::unique_ptr<Task> task = queue.take(work, worker.station.log());
  const std::optional<Result> result = compute(*task, worker, stop);
  if (!result) {
    if (!task->stillOurs()) reportTakeover(*task, worker.station.log());
    return Ending::clean;
  }
  record(*task, *result, queue, worker.station.log());
  const auto* const test = std::get_if<TestResult>(&*result);
  return test != nullptr && test->outcome.matchesExpected == false ? Ending::failed : Ending::clean;
}

Ending runQueue(WorkQueue& queue, const std::vector<Worker>& workers, const Log& log,
                const std::stop_token& stop) {
  Crew crew(queue, workers.size(), stop);
  std::vector<std::future<Ending>> endings;
  endings.reserve(workers.size());
  for (size_t index = 0; index < workers.size(); ++index) {
    endings.push_back(std::async(std::launch::async, [&, index] {
      return guarded(workers[index].station.log(), [&] { return crew.work(workers[index], index); });
    }));
  }
  Ending worst = Ending::clean;
  for (std::future<Ending>& ending : endings) worst = std::max(worst, ending.get());
  if (worst != Ending::clean || stop.stop_requested() || crew.paused()) return worst;
  return explainIdleness(queue.file(), crew.lastOffer(), crew.didWork(), log);
}

}  // namespace gpuowl
