#include "jobs/tf/sweep.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <map>
#include <mutex>

namespace gpuowl {
namespace {

using SweepClock = std::chrono::steady_clock;

// Two rounds are under way, so a stop takes about twice this.
constexpr double roundSeconds = 0.05;
constexpr double smallestRound = 1 << 18;  // candidates
constexpr double fastestGrowth = 8;

double secondsSince(SweepClock::time_point start) {
  return std::chrono::duration<double>(SweepClock::now() - start).count();
}

struct PendingRound {
  LevelPosition end;
  double candidates = 0;
  double candidatesAhead = 0;  // of the round that was under way at its start
  SweepClock::time_point start;
};

}  // namespace

bool sweepLevel(Searcher& searcher, const Level& level, LevelPosition from, const RoundHandler& handler) {
  std::deque<PendingRound> pending;
  double size = smallestRound;
  while (true) {
    while (pending.size() < Searcher::mostRounds && !from.finished()) {
      // Equal stretches, since each is given as many groups as the longest needs.
      const double parts = std::ceil(size / searcher.longestStretch());
      const auto longest = static_cast<u32>(size / parts);
      std::vector<Stretch> stretches;
      double candidates = 0;
      while (candidates + parts < size && stretches.size() < searcher.mostStretches()) {
        const std::optional<Stretch> stretch = level.next(from, longest);
        if (!stretch) break;
        candidates += stretch->length;
        stretches.push_back(*stretch);
      }
      if (stretches.empty()) break;
      pending.push_back(
          {from, candidates, pending.empty() ? 0 : pending.back().candidates, SweepClock::now()});
      searcher.start(std::move(stretches));
    }
    if (pending.empty()) return true;

    const std::vector<mpz_class> divisors = searcher.finish();
    const PendingRound& round = pending.front();
    const double speed = (round.candidates + round.candidatesAhead) / secondsSince(round.start);
    size = std::clamp(speed * roundSeconds, smallestRound, size * fastestGrowth);
    if (!handler(round.end, divisors)) return false;
    pending.pop_front();
  }
}

std::vector<mpz_class> searchLevel(const SearchPlan& plan, const Level& level) {
  std::vector<mpz_class> all;
  if (level.empty()) return all;
  Searcher searcher(plan, level);
  sweepLevel(searcher, level, {}, [&](const LevelPosition&, const std::vector<mpz_class>& divisors) {
    all.insert(all.end(), divisors.begin(), divisors.end());
    return true;
  });
  std::ranges::sort(all);
  return all;
}

bool findsFactor(const SearchPlan& plan, u32 exponent, const mpz_class& factor) {
  const Level level(exponent, bitCount(factor));
  Searcher searcher(plan, level);
  const mpz_class k = factor / exponent / 2;
  const mpz_class reach = mpz_class(3 * plan.shape.segmentLength() / 2) * classModulus;
  LevelPosition position{.residue = static_cast<u32>(mpz_fdiv_ui(k.get_mpz_t(), classModulus))};
  const std::optional<Stretch> stretch =
      level.narrowed(k - reach, k + reach).next(position, searcher.longestStretch());
  if (!stretch) return false;
  searcher.start({*stretch});
  const std::vector<mpz_class> divisors = searcher.finish();
  return std::find(divisors.begin(), divisors.end(), factor) != divisors.end();
}

double measureSpeed(const SearchPlan& plan, const Level& level, double seconds) {
  constexpr u32 warmingRounds = 10;
  Searcher searcher(plan, level);
  u32 rounds = 0;
  double startFraction = 0;
  SweepClock::time_point start = SweepClock::now();
  double fractionPerSecond = 0;
  sweepLevel(searcher, level, {}, [&](const LevelPosition& position, const std::vector<mpz_class>&) {
    const double elapsed = secondsSince(start);
    fractionPerSecond = (level.fractionDone(position) - startFraction) / elapsed;
    if (++rounds == warmingRounds) {
      startFraction = level.fractionDone(position);
      start = SweepClock::now();
    }
    return rounds <= warmingRounds || elapsed < seconds;
  });
  return fractionPerSecond * ghzDays(level.exponent(), level.bits()) * secondsPerDay;
}

SearchPlan fastestPlan(SearchPlan plan, const Level& level) {
  // Less work than this is done before the timing would be.
  const double worthTiming = plan.device.isGpu ? 1e10 : 1e8;
  plan.arithmetic = Arithmetic::integer;
  if (usableArithmetics(plan.device, level.bits()).size() == 1) return plan;

  static std::mutex mutex;
  static std::map<const _cl_device_id*, Arithmetic> fastest;
  const std::scoped_lock lock(mutex);
  if (!fastest.contains(plan.device.id)) {
    if (level.candidates() < worthTiming) return plan;
    const auto speedOf = [&](Arithmetic arithmetic) {
      plan.arithmetic = arithmetic;
      return measureSpeed(plan, Level(147'000'053, 74), 0.3);
    };
    fastest[plan.device.id] =
        speedOf(Arithmetic::mixed) > speedOf(Arithmetic::integer) ? Arithmetic::mixed : Arithmetic::integer;
  }
  plan.arithmetic = fastest.at(plan.device.id);
  return plan;
}

}  // namespace gpuowl
