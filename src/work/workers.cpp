#include "work/workers.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <list>
#include <mutex>
#include <utility>

#include "base/waiting.h"
#include "work/pause.h"
#include "work/progress_notes.h"
#include "work/queue_turns.h"
#include "work/station.h"

namespace gpuowl {

namespace {

// A device that fails so many jobs in a row would only add its errors to every other.
constexpr u32 mostDeviceFailures = 3;
// Of one worker, that are done with the device but wait for the host or a lock.
constexpr size_t mostTails = 64;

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

enum class TaskEnd { recorded, mismatched, stopped, takenOver };

Outcome compute(ClaimedTask& task, const WorkQueue& queue, const Worker& worker, const std::stop_token& stop,
                const std::function<void()>& releaseDevice) {
  const Job& job = *task.assignment.job;
  const auto stationOf = [&](u32 lane) -> Station& {
    return lane == 1 && worker.twinStation != nullptr ? *worker.twinStation : worker.station;
  };
  Pause pause(worker.pauseFolder);
  ProgressNotes notes(task, queue);
  const auto mustStop = [&] { return stop.stop_requested() || task.claim->lost(); };
  const Workbench bench = {.backend = [&](EngineChoice choice, u32 lane) -> Backend& {
                             return stationOf(lane).backendFor(job.exponent(), choice);
                           },
                           .device = [&]() -> const Device& { return worker.station.device(); },
                           .stopRequested = [&] { return mustStop() || pause.requested(); },
                           .progress =
                               [&](const TaskProgress& progress) {
                                 worker.progress(job, progress);
                                 notes.show(progress);
                               },
                           .releaseDevice = releaseDevice};
  const auto run = [&]() -> Outcome {
    worker.admit(job.effort().times(1 - task.fractionSaved));
    for (u32 lane = 0; lane < 2 && task.assignment.firstTime && !task.mayBeRecorded; ++lane) {
      if (!stationOf(lane).requireSelfTest(job.exponent(), queue.jobSettings().engine, bench.stopRequested))
        return {};
    }
    const AtExit clearProgress([&] { worker.progress(job, std::nullopt); });
    return task.task->run(bench);
  };
  while (pause.sitOut(job.name(), task.log, mustStop)) {
    Outcome outcome = run();
    outcome.result ? notes.clear() : notes.showSaved();
    if (outcome.result || outcome.mismatch || !pause.interrupted()) return outcome;
  }
  return {};
}

void record(ClaimedTask& task, const Result& result, WorkQueue& queue, const std::function<void()>& onDelay) {
  try {
    queue.finish(task, result, onDelay);
  } catch (const ClaimLost&) {
    throw;
  } catch (const std::exception&) {
    // Its last save may have failed too.
    if (!task.appended) task.log.error("this result is not recorded yet: " + result.findings);
    task.log.writeUnstamped(endLine(result));
    throw;
  }
  task.log.writeUnstamped(endLine(result));
}

TaskEnd carryOut(ClaimedTask& task, WorkQueue& queue, const Worker& worker, const std::stop_token& stop,
                 const std::function<void()>& releaseDevice) {
  try {
    const Outcome outcome = compute(task, queue, worker, stop, releaseDevice);
    if (outcome.result) record(task, *outcome.result, queue, releaseDevice);
    if (outcome.mismatch) return TaskEnd::mismatched;
    if (outcome.result) return TaskEnd::recorded;
    if (task.claim->held()) return TaskEnd::stopped;
  } catch (const WaitStopped&) {
    return TaskEnd::stopped;
  } catch (const ClaimLost&) {
    // Said below.
  } catch (const RunError&) {
    // Files vanish under a worker whose job has a new owner.
    if (task.claim->held()) throw;
  }
  task.log.write(fmt::format("{}: another worker has taken it over", task.assignment.job->name()));
  return TaskEnd::takenOver;
}

// The workers of one process. An idle one stays while another is busy: that one may fail, and more lines
// may come.
class Crew {
 public:
  Crew(QueueTurns& queues, const std::vector<Worker>& workers, std::function<bool()> keepWaiting,
       std::stop_token stop)
      : queues_(queues), keepWaiting_(std::move(keepWaiting)), stop_(std::move(stop)) {
    for (const Worker& worker : workers) setAside_[&worker.station];
  }

  // Each task has a thread of its own, so that the worker can go on as soon as the device is free.
  Ending work(const Worker& worker) {
    Shift shift;
    std::list<std::future<void>> tasks;
    while (std::optional<Turn> turn = next(worker, shift)) {
      std::promise<void> device;
      const std::future<void> deviceFree = device.get_future();
      tasks.push_back(std::async(std::launch::async, &Crew::see, this, *std::move(turn), std::cref(worker),
                                 std::ref(shift), std::move(device)));
      deviceFree.wait();
      tasks.remove_if([](const auto& each) {
        return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      if (tasks.size() > mostTails) tasks.pop_front();
    }
    tasks.clear();
    if (shift.deviceFailures < mostDeviceFailures) return Ending::clean;
    throw RunError(
        fmt::format("this device has failed {} jobs in a row, and takes no more", mostDeviceFailures));
  }

  // For after all have ended.
  bool didWork() const { return didWork_; }
  bool paused() const { return paused_; }
  bool mismatched() const { return mismatched_; }

 private:
  // What ends one worker.
  struct Shift {
    bool paused = false;
    u32 deviceFailures = 0;  // in a row
  };

  std::optional<Turn> next(const Worker& worker, const Shift& shift) {
    constexpr std::chrono::seconds pollInterval{2};
    const Log& log = worker.station.log();
    std::unique_lock lock(mutex_);
    for (bool said = false; !stop_.stop_requested() && !dismissed_ && !shift.paused &&
                            shift.deviceFailures < mostDeviceFailures;) {
      if (std::optional<Turn> turn = queues_.take(setAside_[&worker.station], log)) {
        ++busy_;
        idleSince_.reset();
        return turn;
      }
      if (busy_ == 0 && !queues_.mayGetWork() && !awaitWork()) break;
      if (queues_.mayFreeUp() && !std::exchange(said, true)) {
        log.write("other machines have claimed the remaining work: waiting to see that they are alive");
      }
      const auto nextLook = std::chrono::steady_clock::now() + pollInterval;
      waitUnlessStopped(changed_, lock, stop_, [&, before = busy_] {
        return busy_ != before || std::chrono::steady_clock::now() >= nextLook;
      });
    }
    return std::nullopt;
  }

  // All are idle. Says whether they stay.
  bool awaitWork() {
    // What a job lacked, such as room on the disk, may be there by then.
    constexpr std::chrono::minutes retryInterval{10};
    if (!keepWaiting_) return false;
    dismissed_ = !keepWaiting_();
    const auto now = std::chrono::steady_clock::now();
    if (!idleSince_) {
      idleSince_ = now;
      if (!dismissed_) queues_.sayWaiting();
    } else if (now - *idleSince_ > retryInterval) {
      idleSince_ = now;
      for (auto& [station, setAside] : setAside_) setAside = {};
    }
    return !dismissed_;
  }

  // Sees one task through, whatever happens to it.
  void see(Turn turn, const Worker& worker, Shift& shift, std::promise<void> device) {
    std::unique_ptr<ClaimedTask>& task = turn.task;
    bool released = false;
    const auto releaseDevice = [&] {
      if (std::exchange(released, true)) return;
      queues_.leave(*turn.queue);
      device.set_value();
    };
    std::optional<TaskEnd> end;
    bool deviceFailed = false;
    try {
      end = carryOut(*task, *turn.queue, worker, stop_, releaseDevice);
    } catch (const std::exception& error) {
      deviceFailed = dynamic_cast<const DeviceFailure*>(&error) != nullptr;
      turn.queue->reportUndone(*task->assignment.job, currentFailure());
    }

    const std::scoped_lock lock(mutex_);
    const bool stopped = end == TaskEnd::stopped;
    for (auto& [station, setAside] : setAside_) {
      // After -iters, no other device is to take it further.
      if (stopped || (!end && station == &worker.station)) setAside.add(task->assignment);
    }
    if (end || deviceFailed) shift.deviceFailures = end ? 0 : shift.deviceFailures + 1;
    shift.paused |= stopped;
    paused_ |= stopped;
    didWork_ |= end.has_value();
    mismatched_ |= end == TaskEnd::mismatched;
    task.reset();
    --busy_;
    changed_.notify_all();
    releaseDevice();
  }

  QueueTurns& queues_;
  std::function<bool()> keepWaiting_;
  std::stop_token stop_;

  std::mutex mutex_;  // for the members below, and each Shift
  std::condition_variable changed_;
  std::map<const Station*, SetAside> setAside_;
  size_t busy_ = 0;
  bool didWork_ = false;
  bool paused_ = false;  // a task stopped before its end
  bool mismatched_ = false;
  bool dismissed_ = false;
  std::optional<std::chrono::steady_clock::time_point> idleSince_;
};

}  // namespace

Ending guarded(const Log& log, const std::function<Ending()>& action) {
  try {
    return action();
  } catch (const WaitStopped&) {
    return Ending::clean;
  } catch (const std::exception&) {
    const Failure failure = currentFailure();
    log.error(failure.cause);
    return failure.ending;
  }
}

Ending runOne(const JobPointer& job, WorkQueue& queue, const Worker& worker, const std::stop_token& stop) {
  const std::unique_ptr<ClaimedTask> task = queue.take(job, queue.log().withPrefixOf(worker.station.log()));
  return carryOut(*task, queue, worker, stop, [] {}) == TaskEnd::mismatched ? Ending::failed : Ending::clean;
}

Ending runQueues(std::span<WorkQueue* const> queues, const std::vector<Worker>& workers, const Log& log,
                 const std::stop_token& stop, const std::function<bool()>& keepWaiting) {
  QueueTurns turns(queues, log);
  Crew crew(turns, workers, keepWaiting, stop);
  std::vector<std::future<Ending>> endings;
  endings.reserve(workers.size());
  for (const Worker& worker : workers) {
    endings.push_back(std::async(std::launch::async, [&] {
      return guarded(worker.station.log(), [&] { return crew.work(worker); });
    }));
  }
  Ending worst = Ending::clean;
  for (std::future<Ending>& ending : endings) worst = std::max(worst, ending.get());
  if (worst == Ending::clean && !stop.stop_requested() && !crew.paused() && !keepWaiting) {
    worst = turns.explainIdleness(crew.didWork());
  }
  return std::max({worst, turns.ending(), crew.mismatched() ? Ending::failed : Ending::clean});
}

}  // namespace gpuowl
