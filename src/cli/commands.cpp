#include "cli/commands.h"

#include <fmt/core.h>

#include <deque>

#include "base/version.h"
#include "cli/flags.h"
#include "cli/options.h"
#include "cli/progress_bar.h"
#include "cli/status.h"
#include "jobs/kinds.h"
#include "jobs/prp/proof.h"
#include "jobs/tf/self_test.h"
#include "measure/bench.h"
#include "measure/tune.h"
#include "work/station.h"
#include "work/workers.h"

namespace gpuowl {

namespace {

// The chosen devices, and what an action needs to run on them.
class Run {
 public:
  Run(const Options& options, std::stop_token stop) : options_(options), stop_(std::move(stop)) {
    const std::vector<Device> devices = listDevices();
    std::vector<Device> chosen = chooseDevices(options.devices, devices);
    const bool isSingle = options.action == Action::single;
    // Only now, so that bad input leaves no file behind.
    if (isSingle || options.action == Action::queue) log_ = Log::toScreenAnd(options.folder / "gpuowl.log");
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
    for (const Device& device : chosen) {
      stations_.emplace_back(device, cpuNotice(device, devices), backend, options.job.engine.legacy,
                             allKinds(),
                             named ? log_.withPrefix(fmt::format("[device {}]", device.index)) : log_);
    }
  }

  Ending act() {
    if (options_.action == Action::single || options_.action == Action::queue) {
      return guarded(log_, [&] { return work(); });
    }
    Ending worst = Ending::clean;
    for (Station& station : stations_) {
      if (stop_.stop_requested()) break;
      worst = std::max(worst, guarded(station.log(), [&] { return examine(station); }));
    }
    return worst;
  }

 private:
  Ending work() {
    WorkQueue queue(options_.queue, options_.job, allKinds(), log_, stop_);
    queue.requireUsableResults();
    ProgressBar bar(log_);
    const auto progress = std::bind_front(&ProgressBar::update, &bar);
    if (options_.action == Action::single) {
      Station* const twin = stations_.size() > 1 ? &stations_.back() : nullptr;
      return runOne(options_.work, queue, {stations_.front(), twin, progress}, stop_);
    }
    std::vector<Worker> workers;
    // Round by round, so that a short queue is spread over the devices.
    for (u32 round = 0; round < options_.job.workersPerDevice; ++round) {
      for (Station& station : stations_) workers.push_back({station, nullptr, progress});
    }
    return runQueue(queue, workers, log_, stop_);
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
  std::stop_token stop_;
  Log log_ = Log::toScreen();
  std::deque<Station> stations_;
};

Ending dispatch(const Options& options, const std::stop_token& stop) {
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
      return show((options.json ? statusJson : statusText)(options.queue, allKinds()));
    default:
      return Run(options, stop).act();
  }
}

}  // namespace

int runCommand(const std::vector<std::string>& arguments, const std::stop_token& stop) {
  return static_cast<int>(guarded(Log::toScreen(), [&] { return dispatch(readOptions(arguments), stop); }));
}

}  // namespace gpuowl
