#include "cli/commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/version.h"
#include "cli/cpu_limit.h"
#include "cli/flags.h"
#include "cli/folder_layout.h"
#include "cli/options.h"
#include "cli/progress_bar.h"
#include "cli/status.h"
#include "jobs/kinds.h"
#include "jobs/prp/proof.h"
#include "jobs/tf/self_test.h"
#include "measure/bench.h"
#include "measure/tune.h"
#include "opencl/throttle.h"
#include "replay/replay.h"
#include "work/station.h"
#include "work/workers.h"

namespace gpuowl {

namespace {

// The chosen devices, and what an action needs to run on them.
class Run {
 public:
  // `folderIsAsRead` is asked while -wait waits.
  Run(const Options& options, std::function<bool()> folderIsAsRead, std::stop_token stop)
      : options_(options), folderIsAsRead_(std::move(folderIsAsRead)), stop_(std::move(stop)) {
    const std::vector<Device> devices = listDevices();
    std::vector<Device> chosen = chooseDevices(options.devices, devices);
    const bool isSingle = options.action == Action::single;
    if (options.action == Action::replay) replay_.emplace(options.keptFolder, options.queue, options.job);
    if (isWork()) {
      // Only now, so that bad input leaves no file behind.
      log_ = Log::toScreenAnd(options.folder / mainLogName());
      log_.write(fmt::format("{} {}, commit {}, command line: {}", programName, programVersion(),
                             programCommit(),
                             options.job.commandLine.empty() ? "none" : options.job.commandLine));
    }
    for (const std::string& notice : options.notices) log_.write(notice);

    const size_t usable = isSingle && (options.job.choices.twin == TwinMode::always ||
                                       options.job.choices.twin == TwinMode::mixed)
                              ? 2
                              : 1;
    if ((isSingle || options.action == Action::verify || !options.csvFile.empty()) &&
        chosen.size() > usable) {
      log_.write(fmt::format("this work takes only the first {} of the {} devices", usable, chosen.size()));
      chosen.resize(usable);
    }
    const BackendOptions backend{options.job.compilerOptions, options.job.timeKernels, options.sourceFolder};
    const bool named = !isSingle && (chosen.size() > 1 || options.job.workersPerDevice > 1);
    for (Device& device : chosen) {
      if (options.busyPercent < 100)
        device.throttle = std::make_shared<Throttle>(options.busyPercent / 100.0);
      stations_.emplace_back(device, cpuNotice(device, devices), backend, options.job.engine.legacy,
                             allKinds(),
                             named ? log_.withPrefix(fmt::format("[device {}]", device.index)) : log_);
    }
    if (!chosen.front().isGpu && options.devices.names.empty())
      cpuLimit_.emplace(stations_.front(), options.job);
  }

  Ending act() {
    if (isWork()) {
      const Ending ending = guarded(log_, [&] { return work(); });
      const bool isStop = stop_.stop_requested() || options_.job.iterations;
      const bool isClean = ending == Ending::clean || ending == Ending::incomplete;
      return options_.exit75 && isStop && isClean && workLeft_ ? Ending::stoppedWithWorkLeft : ending;
    }
    Ending worst = Ending::clean;
    for (Station& station : stations_) {
      if (stop_.stop_requested()) break;
      worst = std::max(worst, guarded(station.log(), [&] { return examine(station); }));
    }
    return worst;
  }

 private:
  bool isWork() const {
    return options_.action == Action::single || options_.action == Action::queue || replay_;
  }

  std::filesystem::path mainLogName() const {
    return (replay_ ? options_.queue : options_.queues.front()).logName;
  }

  Ending work() {
    ProgressBar bar(log_);
    const auto admit = [this](const Effort& effort) {
      if (cpuLimit_) cpuLimit_->admit(effort);
    };
    std::vector<Worker> workers;
    // Round by round, so that a short queue is spread over the devices.
    for (u32 round = 0; round < options_.job.workersPerDevice; ++round) {
      for (Station& station : stations_) {
        workers.push_back(
            {station, nullptr, std::bind_front(&ProgressBar::update, &bar), admit, options_.folder});
      }
    }
    if (replay_) {
      const Ending ending = replay_->run(workers, log_, stop_);
      workLeft_ = replay_->workLeft();
      return ending;
    }
    return workQueues(workers);
  }

  Ending workQueues(std::vector<Worker>& workers) {
    std::map<std::filesystem::path, Log> logs = {{mainLogName(), log_}};
    std::deque<WorkQueue> owned;
    std::vector<WorkQueue*> queues;
    for (const QueueSettings& settings : options_.queues) {
      if (!logs.contains(settings.logName))
        logs.emplace(settings.logName, Log::toScreenAnd(options_.folder / settings.logName));
      queues.push_back(
          &owned.emplace_back(settings, options_.job, allKinds(), logs.at(settings.logName), stop_));
      queues.back()->requireUsableResults();
    }
    if (options_.action == Action::single) {
      const auto own =
          std::ranges::find_if(queues, [&](WorkQueue* queue) { return queue->hasLineFor(*options_.work); });
      const auto first = std::ranges::find_if(
          queues, [&](WorkQueue* queue) { return queue->settings().folder == options_.queue.folder; });
      WorkQueue& queue = **(own != queues.end() ? own : first);
      if (stations_.size() > 1) workers.front().twinStation = &stations_.back();
      const Ending ending = runOne(options_.work, queue, workers.front(), stop_);
      workLeft_ = !queue.hasRecorded();
      return ending;
    }
    nameForeignWork(options_.queues, allKinds(), log_);
    // -iters asks for a run that ends.
    const bool waits = options_.wait && !options_.job.iterations;
    const Ending ending = runQueues(queues, workers, log_, stop_, waits ? folderIsAsRead_ : nullptr);
    workLeft_ =
        options_.exit75 && ending == Ending::clean && std::ranges::any_of(queues, &WorkQueue::holdsWork);
    return ending;
  }

  // The actions that touch no work file.
  Ending examine(Station& station) const {
    const auto stopRequested = [&] { return stop_.stop_requested(); };
    bool passed = true;
    if (options_.action == Action::selfTest) {
      passed = station.selfTest(options_.quick, options_.job.engine.type, stopRequested) ==
               SelfTestVerdict::passed;
    } else if (options_.action == Action::verify) {
      const Workbench workbench{.backend = [&](EngineChoice, u32) -> Backend& { return station.backend(); },
                                .stopRequested = stopRequested};
      passed = verifyProofFile(options_.proofFile, workbench, options_.job.engine, station.log());
    } else {
      const MeasureSettings settings{options_.exponents, options_.job.engine, stopRequested};
      if (options_.action == Action::tune) {
        tune(station.backend(), settings, station.log());
      } else {
        benchmark(station, settings);
      }
    }
    return passed ? Ending::clean : Ending::failed;
  }

  // Without exponents it covers trial factoring too.
  void benchmark(Station& station, const MeasureSettings& settings) const {
    bench(station.backend(), settings, options_.csvFile, station.log());
    if (!settings.exponents.empty()) return;
    constexpr u32 exponent = 147'000'053;
    for (const u32 bits : {74, 77}) {
      if (stop_.stop_requested()) return;
      const double rate = benchFactoring(station.device(), options_.job.compilerOptions, exponent, bits, 1);
      station.log().write(
          fmt::format("{} TF 2^{} to 2^{}: {:.1f} GHz-days a day", exponent, bits - 1, bits, rate));
    }
  }

  const Options& options_;
  std::function<bool()> folderIsAsRead_;
  std::stop_token stop_;
  Log log_ = Log::toScreen();
  std::deque<Station> stations_;
  std::optional<CpuLimit> cpuLimit_;
  std::optional<Replay> replay_;
  bool workLeft_ = true;
};

bool areSameQueues(const std::vector<QueueSettings>& some, const std::vector<QueueSettings>& others) {
  const auto key = [](const QueueSettings& queue) {
    return std::tuple(queue.layout, queue.queueFile(), queue.resultsFile(), queue.showsProgress);
  };
  return std::ranges::equal(some, others, {}, key, key);
}

// A service may start in an empty folder, which only later shows whose it is: then it starts anew.
Ending runOnDevices(Options options, const std::vector<std::string>& arguments, const std::stop_token& stop) {
  while (true) {
    bool changed = false;
    const auto folderIsAsRead = [&] {
      try {
        changed = !areSameQueues(options.queues, readOptions(arguments).queues);
      } catch (const std::runtime_error&) {
        changed = true;  // It is reported below.
      }
      return !changed;
    };
    const Ending ending = Run(options, folderIsAsRead, stop).act();
    if (!changed || stop.stop_requested()) return ending;
    options = readOptions(arguments);
  }
}

Ending dispatch(const std::vector<std::string>& arguments, const std::stop_token& stop) {
  const Options options = readOptions(arguments);
  const auto show = [&](std::string_view text) {
    printToScreen(text, stop);
    return Ending::clean;
  };
  switch (options.action) {
    case Action::help:
      return show(flagHelp() + deviceHelp(listDevices()));
    case Action::version:
      return show(fmt::format("{} {}\n", programName, programVersion()));
    case Action::status:
      return show((options.json ? statusJson : statusText)(options.queues, allKinds()));
    default:
      return runOnDevices(options, arguments, stop);
  }
}

}  // namespace

int runCommand(const std::vector<std::string>& arguments, const std::stop_token& stop) {
  return static_cast<int>(guarded(Log::toScreen(), [&] { return dispatch(arguments, stop); }));
}

}  // namespace gpuowl
