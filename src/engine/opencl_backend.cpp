#include "engine/opencl_backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "base/ahead.h"
#include "base/errors.h"
#include "base/files.h"
#include "engine/gmp_engine.h"
#include "engine/lengths.h"
#include "engine/plan/choice.h"
#include "engine/probe.h"
#include "engine/timing.h"

namespace gpuowl {

namespace {

// A shorter test is over in about the time that it would take to compile the other types.
constexpr u32 smallestRacedExponent = 2'000'000;
constexpr double raceSecondsEach = 0.1;
// More plans of the winning type are timed if that can be done within 10 s in all.
constexpr double mostSecondsBeforeSecondRace = 4.5;
constexpr size_t secondRacePlans = 4;

Reliance below(Reliance reliance) { return static_cast<Reliance>(static_cast<int>(reliance) - 1); }

}  // namespace

OpenClBackend::OpenClBackend(Device device, BackendOptions options, Log log)
    : device_(std::move(device)),
      options_(std::move(options)),
      log_(std::move(log)),
      reliance_(std::min(mostReliance(device_), loadReliance(device_).value_or(Reliance::localMemory))),
      tuning_(loadTuning(device_)) {
  if (reliance_ < mostReliance(device_)) {
    log_.write(fmt::format("relying on no more than {}, as {} failed with more before; -tune tries again",
                           nameOf(reliance_), device_.name));
  }
}

Limits OpenClBackend::limitsAt(Reliance reliance) const {
  Limits limits = limitsOf(device_, reliance);
  if (options_.compilerOptions.find("LOW_LDS") != std::string::npos) {
    limits.localPerGroup = std::min(limits.localPerGroup, Limits().localPerGroup);
  }
  return limits;
}

KernelTarget OpenClBackend::targetAt(Reliance reliance) const {
  KernelTarget target = targetOf(device_, reliance);
  target.compilerOptions = options_.compilerOptions;
  return target;
}

std::vector<Plan> OpenClBackend::plansAt(Reliance reliance, u32 exponent, EngineChoice choice) const {
  const std::scoped_lock lock(tuningMutex_);
  return contenders(exponent, choice, device_, limitsAt(reliance), tuning_);
}

std::vector<Plan> OpenClBackend::plans(u32 exponent, EngineChoice choice) const {
  return plansAt(relianceFor(choice.legacy), exponent, choice);
}

void OpenClBackend::lowerReliance(Reliance reliance, std::string_view cause) {
  if (reliance >= reliance_) return;
  reliance_ = reliance;
  log_.write(fmt::format("relying on no more than {} from now on, as {} gave: {}", nameOf(reliance),
                         device_.name, cause));
  // The user's options may be the cause.
  if (options_.compilerOptions.empty()) storeReliance(device_, reliance);
}

void OpenClBackend::forgetFailures() {
  reliance_ = mostReliance(device_);
  storeReliance(device_, std::nullopt);
}

void OpenClBackend::remember(const TimedPlan& winner) {
  const std::scoped_lock lock(tuningMutex_);
  tuning_[winner.plan.transform] = winner;
  storeTuning(device_, winner);
}

std::vector<TimedPlan> OpenClBackend::race(const std::vector<Plan>& plans, u32 exponent, bool legacy,
                                           double secondsEach, const Log& log) const {
  // The times are remembered, so rests must not be in them.
  Device unthrottled = device_;
  unthrottled.throttle.reset();
  // An engine takes little of the device's memory until it is used.
  Ahead<std::unique_ptr<Engine>> engines(plans.size(), [&](size_t index) {
    return makeDeviceEngine(unthrottled, plans[index], exponent, target(legacy));
  });
  std::vector<TimedPlan> timed;
  for (const Plan& plan : plans) {
    try {
      const std::unique_ptr<Engine> engine = engines.next();
      requirePassedProbe(*engine);
      const double microseconds = timeIterations(*engine, secondsEach).microseconds;
      if (!engine->read(0).get().healthy()) throw RunError("too much round-off, or a wait that ran out");
      log.write(fmt::format("{:9.2f} us/it  {}", microseconds, plan.text));
      timed.push_back({plan, microseconds});
    } catch (const RunError& error) {
      log.write(fmt::format("dropped {}: {}", plan.text, error.what()));
    }
  }
  std::ranges::sort(timed, {}, &TimedPlan::microseconds);
  return timed;
}

std::vector<TimedPlan> OpenClBackend::raceTypes(u32 exponent, EngineChoice choice, double secondsEach,
                                                const Log& log) {
  const std::vector<Plan> entrants = plans(exponent, choice);
  std::vector<TimedPlan> timed = race(entrants, exponent, choice.legacy, secondsEach, log);
  if (timed.size() == entrants.size() || relianceFor(choice.legacy) == Reliance::standard) return timed;
  // Let each type find what the device bears, lest it lose for a limit that it could have kept to.
  for (const Plan& plan : entrants) {
    try {
      createProbed(exponent, {choice.length, choice.legacy, plan.transform.type});
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): it drops out again below
    }
  }
  return race(plans(exponent, choice), exponent, choice.legacy, secondsEach, log);
}

NumberType OpenClBackend::fastestType(u32 exponent, EngineChoice choice) {
  const std::scoped_lock lock(raceMutex_);
  const std::vector<Plan> entrants = plans(exponent, choice);
  Tuning known;
  {
    const std::scoped_lock tuningLock(tuningMutex_);
    known = tuning_;
  }
  if (const auto winner = knownWinner(entrants, known)) return winner->transform.type;
  if (!device_.isGpu || exponent < smallestRacedExponent) return entrants.front().transform.type;

  log_.write(fmt::format("timing the number types on {}, once", device_.name));
  const auto start = std::chrono::steady_clock::now();
  const Log unread = Log::toMemory();
  std::vector<TimedPlan> timed = raceTypes(exponent, choice, raceSecondsEach, unread);
  if (timed.empty()) return entrants.front().transform.type;

  const Transform won = timed.front().plan.transform;
  if (!known.contains(won) &&
      std::chrono::steady_clock::now() - start < std::chrono::duration<double>(mostSecondsBeforeSecondRace)) {
    std::vector<Plan> others =
        numberSystem(won.type).candidates(won.length, limits(choice.legacy), secondRacePlans);
    std::erase(others, timed.front().plan);
    for (const TimedPlan& other : race(others, exponent, choice.legacy, raceSecondsEach, unread)) {
      if (other.microseconds < timed.front().microseconds) timed.front() = other;
    }
  }
  for (const TimedPlan& each : timed) {
    log_.write(fmt::format("FFT {}: {:.1f} us/it", formatTransform(each.plan.transform), each.microseconds));
    // A plan for a run with handicaps must not take the place of the usual one.
    if (choice.legacy || !options_.compilerOptions.empty()) continue;
    try {
      remember(each);
    } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the next run times them again
    }
  }
  return won.type;
}

EngineDiagnostics OpenClBackend::diagnostics(const Plan& plan) {
  EngineDiagnostics diagnostics;
  if (options_.timeKernels) {
    diagnostics.onKernelTimes = [log = log_](const std::vector<EngineDiagnostics::KernelShare>& shares) {
      for (const auto& share : shares) {
        log.write(fmt::format("kernel {}: {:.1f} us a launch, {} launches, the longest {:.0f} us", share.name,
                              share.seconds * 1e6 / static_cast<double>(share.launches), share.launches,
                              share.longest * 1e6));
      }
    };
  }
  diagnostics.onProgram = [log = log_, options = options_, transform = plan.transform](
                              const std::string& name, const ProgramSource& source,
                              const std::string& compilerLog) {
    if (!options.sourceFolder.empty()) {
      createFolders(options.sourceFolder);
      replaceFile(options.sourceFolder / fmt::format("{}-{}-{}.cl", nameOf(transform.type),
                                                     formatLength(transform.length), name),
                  {asBytes(source.text())});
    }
    // Such as -cl-nv-verbose, which prints registers and spills.
    if (options.compilerOptions.find("verbose") == std::string::npos) return;
    std::istringstream lines(compilerLog);
    for (std::string line; std::getline(lines, line);) log.write(line);
  };
  // A resident kernel can be stalled by another program's, which says nothing of the device.
  if (plan.launches == Launches::fused) {
    diagnostics.onStall = [this] { lowerReliance(Reliance::standard, "a wait between groups ran out"); };
  }
  return diagnostics;
}

std::unique_ptr<Engine> OpenClBackend::createAt(Reliance reliance, u32 exponent, EngineChoice choice) {
  const Plan plan = plansAt(reliance, exponent, choice).front();
  return makeDeviceEngine(device_, plan, exponent, targetAt(reliance), diagnostics(plan));
}

std::unique_ptr<Engine> OpenClBackend::createProbed(u32 exponent, EngineChoice choice) {
  const auto probed = [&](Reliance reliance) {
    std::unique_ptr<Engine> engine = createAt(reliance, exponent, choice);
    requirePassedProbe(*engine);
    return engine;
  };
  const Reliance most = relianceFor(choice.legacy);
  Reliance reliance = most;
  for (;; reliance = below(reliance)) {
    try {
      std::unique_ptr<Engine> engine = probed(reliance);
      if (reliance == most) return engine;
      break;
    } catch (const RunError&) {
      if (reliance == Reliance::standard) throw;
    }
  }
  // The device is known to work now, so only a second failure is the reliance's fault.
  try {
    return probed(most);
  } catch (const RunError& error) {
    lowerReliance(reliance, error.what());
  }
  return createAt(reliance, exponent, choice);
}

std::unique_ptr<Engine> OpenClBackend::create(u32 exponent, EngineChoice choice) {
  if (runsOnGmp(exponent, choice.length)) {
    requireUsable(exponent, 0);
    return makeGmpEngine(exponent);
  }
  if (!choice.type) choice.type = fastestType(exponent, choice);
  const bool promised = relianceFor(choice.legacy) == Reliance::standard;
  return promised ? createAt(Reliance::standard, exponent, choice) : createProbed(exponent, choice);
}

std::optional<u32> OpenClBackend::longerLength(u32 exponent, Transform transform) const {
  const std::span<const u32> lengths = lengthsOf(transform.type);
  const auto next = std::ranges::upper_bound(lengths, transform.length);
  if (transform.length == 0 || next == lengths.end() || exponent < smallestExponent({transform.type, *next}))
    return std::nullopt;
  return *next;
}

}  // namespace gpuowl
