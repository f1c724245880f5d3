#include "factor/factor_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/duration.h"
#include "factor/checks.h"
#include "factor/search_file.h"
#include "factor/sweep.h"
#include "store/exponent_lock.h"

namespace gpuowl {
namespace {

using SearchClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds hookInterval{100};

// The GHz-days of all levels up to `bits`. Each takes twice the one before, and none past p has candidates.
double workUpTo(u32 exponent, u32 bits) { return 2 * ghzDays(exponent, std::min(bits, exponent)); }

double workDone(const SearchState& state, const Level& level) {
  const u32 exponent = state.job.exponent;
  return std::lerp(workUpTo(exponent, state.bits - 1), workUpTo(exponent, state.bits),
                   level.fractionDone(state.position));
}

FactorProgress progressOf(const SearchState& state, const Level& level, double ghzDaysPerDay) {
  const FactorJob& job = state.job;
  const double end = workUpTo(job.exponent, job.highBits);
  const double whole = end - workUpTo(job.exponent, job.lowBits);
  const double left = state.finished ? 0 : end - workDone(state, level);
  return {.bits = state.bits,
          .fraction = whole > 0 ? 1 - left / whole : 1,
          .secondsLeft = ghzDaysPerDay > 0 ? left / ghzDaysPerDay * secondsPerDay : 0,
          .ghzDaysPerDay = ghzDaysPerDay};
}

double savedSpeed(const SearchState& state) { return static_cast<double>(state.mhzDaysPerDay) / 1000; }

std::chrono::sys_seconds savedTime(const SearchState& state) {
  return std::chrono::sys_seconds(std::chrono::seconds(state.savedAt));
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
  SearchRun(SearchState& state, const SearchFile& file, const FactorSettings& settings,
            const FactorHooks& hooks, const Log& log)
      : state_(state), file_(file), settings_(settings), hooks_(hooks), log_(log) {}

  void run() {
    while (!hooks_.stopRequested() && searchLevel(Level(state_.job.exponent, state_.bits))) {
      const bool found = !state_.factors.empty() && state_.factors.back() >> state_.job.lowBits != 0;
      state_.finished = state_.bits == state_.job.highBits || (found && !settings_.wholeRange);
      if (state_.finished) break;
      ++state_.bits;
      state_.position = {};
    }
    save();
  }

 private:
  // Returns whether it reached the level's end.
  bool searchLevel(const Level& level) {
    if (level.empty()) return true;
    const SearchPlan plan = fastestPlan({.device = hooks_.device,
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
      const double days = std::chrono::duration<double>(SearchClock::now() - start).count() / secondsPerDay;
      speed_ = (workDone(state_, level) - workAtStart) / days;
      for (const mpz_class& divisor : divisors) addDivisor(divisor);
      if (!divisors.empty() || isDue(lastSave_, settings_.saveInterval)) saveOrWarn();
      if (isDue(lastHook_, hookInterval)) hooks_.progress(progressOf(state_, level, speed_));
      if (isDue(lastLine_, settings_.logInterval)) logProgress(level);
      return !hooks_.stopRequested();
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
    const FactorProgress progress = progressOf(state_, level, speed_);
    log_.write(fmt::format("{} TF 2^{} to 2^{} class {}/{} {:.2f}% {:.1f} GHz-days/day; ETA {}",
                           level.exponent(), level.bits() - 1, level.bits(), state_.position.residue,
                           classModulus, 100 * progress.fraction, speed_,
                           formatDuration(progress.secondsLeft)));
  }

  void save() {
    state_.mhzDaysPerDay = static_cast<u64>(1000 * speed_);
    state_.savedAt = static_cast<u64>(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
    file_.save(state_);
  }

  // The disk may have room again by the next time.
  void saveOrWarn() {
    try {
      save();
    } catch (const FileError& error) {
      log_.error(fmt::format("{}; the search goes on, with its last checkpoint intact", error.what()));
    }
  }

  SearchState& state_;
  const SearchFile& file_;
  const FactorSettings& settings_;
  const FactorHooks& hooks_;
  const Log& log_;
  std::string arithmetic_;
  double speed_ = savedSpeed(state_);
  SearchClock::time_point lastSave_ = SearchClock::now();
  SearchClock::time_point lastLine_ = lastSave_;
  SearchClock::time_point lastHook_ = lastSave_;
};

}  // namespace

struct FactorSearch::Parts {
  Parts(FactorJob searchJob, FactorSettings searchSettings, Log searchLog)
      : job(searchJob), settings(std::move(searchSettings)), log(std::move(searchLog)) {}

  FactorJob job;
  FactorSettings settings;
  Log log;
  ExponentLock lock{exponentFolder(settings.folder, job.exponent)};
  SearchFile file{settings.folder, job};
};

FactorSearch::FactorSearch(FactorJob job, FactorSettings settings, Log& log) {
  requireRunnable(job);
  parts_ = std::make_unique<Parts>(job, std::move(settings), log);
}

FactorSearch::~FactorSearch() = default;

std::optional<FactorOutcome> FactorSearch::run(const FactorHooks& hooks) {
  const FactorJob& job = parts_->job;
  const std::optional<SearchState> saved = parts_->file.load(parts_->log);
  SearchState state = saved.value_or(SearchState{.job = job, .bits = job.lowBits + 1});
  if (!state.finished) {
    if (saved) {
      parts_->log.write(fmt::format("{} TF resumes 2^{} to 2^{} in class {}", job.exponent, state.bits - 1,
                                    state.bits, state.position.residue));
    }
    SearchRun(state, parts_->file, parts_->settings, hooks, parts_->log).run();
  }
  if (!state.finished) return std::nullopt;
  return FactorOutcome{{job.exponent, job.lowBits, state.bits}, state.factors, savedTime(state)};
}

void FactorSearch::retire() { parts_->file.remove(); }

std::vector<FactorSummary> summariseFactorSearches(const std::filesystem::path& folder) {
  std::vector<FactorSummary> summaries;
  for (const SearchState& state : listSearchStates(folder)) {
    summaries.push_back(
        {.job = state.job,
         .progress = progressOf(state, Level(state.job.exponent, state.bits), savedSpeed(state)),
         .factors = state.factors,
         .savedAt = savedTime(state),
         .running = ExponentLock::isHeld(exponentFolder(folder, state.job.exponent)),
         .finished = state.finished});
  }
  return summaries;
}

}  // namespace gpuowl
