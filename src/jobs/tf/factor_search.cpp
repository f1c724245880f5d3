#include "jobs/tf/factor_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/duration.h"
#include "jobs/tf/checks.h"
#include "jobs/tf/sweep.h"
#include "run/checked_engine.h"

namespace gpuowl {
namespace {

using SearchClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds hookInterval{100};
constexpr std::chrono::seconds defaultSearchSaveInterval{30};
constexpr u32 mostDeviceRestarts = 5;

// The GHz-days of all levels up to `bits`. Each takes twice the one before, and none past p has candidates.
double workUpTo(u32 exponent, u32 bits) { return 2 * ghzDays(exponent, std::min(bits, exponent)); }

double workDone(const SearchState& state, const Level& level) {
  const u32 exponent = state.job.exponent;
  return std::lerp(workUpTo(exponent, state.bits - 1), workUpTo(exponent, state.bits),
                   level.fractionDone(state.position));
}

TaskProgress progressOf(const SearchState& state, const Level& level, double ghzDaysPerDay) {
  const FactorJob& job = state.job;
  const double end = workUpTo(job.exponent, job.highBits);
  const double whole = ghzDaysOf(job);
  const double left = state.finished ? 0 : end - workDone(state, level);
  return {.fraction = whole > 0 ? 1 - left / whole : 1,
          .secondsLeft = ghzDaysPerDay > 0 ? left / ghzDaysPerDay * secondsPerDay : 0};
}

// Whether `interval` has passed since `last`, which then becomes now.
bool isDue(SearchClock::time_point& last, std::chrono::duration<double> interval) {
  const SearchClock::time_point now = SearchClock::now();
  if (now - last < interval) return false;
  last = now;
  return true;
}

// One run of a search, from a state to its end or to a stop.
class SearchRun {
 public:
  SearchRun(SearchState& state, const SearchFile& file, const JobSettings& settings, const Workbench& bench,
            const Log& log)
      : state_(state), file_(file), settings_(settings), bench_(bench), log_(log) {}

  void run() {
    try {
      while (!bench_.stopRequested() && searchDespiteResets(Level(state_.job.exponent, state_.bits))) {
        const bool found = !state_.factors.empty() && (state_.factors.back() >> state_.job.lowBits) != 0;
        // An imported factor may lie in a higher level, which the result must then cover.
        state_.finished = state_.bits == state_.job.highBits ||
                          (found && !state_.wholeRange && state_.bits >= state_.importedBits);
        if (state_.finished) break;
        ++state_.bits;
        state_.position = {state_.bits <= state_.importedBits ? state_.importedClass : 0};
      }
    } catch (const DeviceFailure&) {
      if (advanced_) saveOrWarn();
      throw;
    }
    state_.finished ? saveOrWarn() : save();
  }

 private:
  // Both return whether they reached the level's end.
  bool searchDespiteResets(const Level& level) {
    while (true) {
      try {
        return searchLevel(level);
      } catch (const DeviceFailure&) {
        throw;
      } catch (const RunError& error) {
        if (!advanced_ || ++restarts_ == mostDeviceRestarts) throw DeviceFailure(error.what());
        log_.error(
            fmt::format("{} the device failed: {}. Starting it again", level.exponent(), error.what()));
        if (restarts_ > 1) awaitReset(bench_, restarts_);
        if (bench_.stopRequested()) return false;
      }
    }
  }

  bool searchLevel(const Level& level) {
    if (level.empty()) return true;
    const SearchPlan plan = fastestPlan({.device = bench_.device(),
                                         .compilerOptions = settings_.compilerOptions,
                                         .timeKernels = settings_.timeKernels},
                                        level);
    const std::string arithmetic = describeArithmetic(plan.arithmetic, level.bits());
    if (std::exchange(arithmetic_, arithmetic) != arithmetic) {
      log_.write(fmt::format("{} TF 2^{} to 2^{} in {}", level.exponent(), level.bits() - 1,
                             state_.job.highBits, arithmetic));
    }
    Searcher searcher(plan, level);
    const SearchClock::time_point start = SearchClock::now();
    const double workAtStart = workDone(state_, level);
    const auto afterRound = [&](const LevelPosition& position, const std::vector<mpz_class>& divisors) {
      state_.position = position;
      advanced_ = true;
      restarts_ = 0;
      const double days = std::chrono::duration<double>(SearchClock::now() - start).count() / secondsPerDay;
      speed_ = (workDone(state_, level) - workAtStart) / days;
      for (const mpz_class& divisor : divisors) addDivisor(divisor);
      if (!divisors.empty() || isDue(lastSave_, settings_.saveInterval.value_or(defaultSearchSaveInterval)))
        saveOrWarn();
      if (isDue(lastHook_, hookInterval)) bench_.progress(progressOf(state_, level, speed_));
      if (isDue(lastLine_, logInterval_)) logProgress(level);
      return !bench_.stopRequested();
    };
    const bool complete = sweepLevel(searcher, level, state_.position, afterRound);
    // The levels that take no time would flood the log.
    if (!complete || level.bits() == state_.job.highBits ||
        SearchClock::now() - start > std::chrono::seconds(1)) {
      logProgress(level);
    }
    searcher.logKernelTimes(log_);
    return complete;
  }

  void addDivisor(const mpz_class& divisor) {
    const u32 exponent = state_.job.exponent;
    for (const mpz_class& prime : primeParts(exponent, divisor)) {
      const auto place = std::lower_bound(state_.factors.begin(), state_.factors.end(), prime);
      if (place != state_.factors.end() && *place == prime) continue;
      state_.factors.insert(place, prime);
      log_.write(fmt::format("{} TF found the factor {}{}", exponent, prime.get_str(),
                             prime == divisor ? "" : ", a part of the composite " + divisor.get_str()));
    }
  }

  void logProgress(const Level& level) const {
    const TaskProgress progress = progressOf(state_, level, speed_);
    log_.write(fmt::format("{} TF 2^{} to 2^{} class {}/{} {:.2f}% {:.1f} GHz-days/day; ETA {}",
                           level.exponent(), level.bits() - 1, level.bits(), state_.position.residue,
                           classModulus, 100 * progress.fraction, speed_,
                           formatDuration(progress.secondsLeft)));
  }

  void save() {
    state_.mhzDaysPerDay = static_cast<u64>(1000 * speed_);
    state_.savedAt = secondsSince1970();
    file_.save(state_);
  }

  // The disk may have room again by the next time.
  void saveOrWarn() {
    try {
      save();
    } catch (const FileError& error) {
      log_.error(fmt::format("the search of {} is not saved: {}. The earlier checkpoints are kept",
                             state_.job.exponent, error.what()));
    }
  }

  SearchState& state_;
  const SearchFile& file_;
  const JobSettings& settings_;
  const Workbench& bench_;
  const Log& log_;
  std::string arithmetic_;
  std::chrono::duration<double> logInterval_ = settings_.of<FactorSettings>().logInterval;
  double speed_ = state_.ghzDaysPerDay();
  bool advanced_ = false;
  u32 restarts_ = 0;  // since the last round that passed
  SearchClock::time_point lastSave_ = SearchClock::now();
  SearchClock::time_point lastLine_ = lastSave_;
  SearchClock::time_point lastHook_ = lastSave_;
};

}  // namespace

double ghzDaysOf(const FactorJob& job) {
  return workUpTo(job.exponent, job.highBits) - workUpTo(job.exponent, job.lowBits);
}

TaskProgress progressOf(const SearchState& state) {
  return progressOf(state, Level(state.job.exponent, state.bits), state.ghzDaysPerDay());
}

void runSearch(SearchState& state, const SearchFile& file, const JobSettings& settings,
               const Workbench& bench, const Log& log) {
  SearchRun(state, file, settings, bench, log).run();
}

}  // namespace gpuowl
