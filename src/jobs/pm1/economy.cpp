#include "jobs/pm1/economy.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "engine/convolver.h"
#include "jobs/pm1/chance.h"
#include "jobs/pm1/square_walk.h"

namespace gpuowl::pm1 {

namespace {

// Starting an engine, measuring it and fetching the results take a second or so.
constexpr double fixedCost = 10'000;

double secondsEach(Engine& engine, const auto& operation) {
  using Clock = std::chrono::steady_clock;
  operation();
  for (u32 count = 4;; count *= 2) {
    engine.finish();
    const Clock::time_point start = Clock::now();
    for (u32 done = 0; done < count; ++done) operation();
    engine.finish();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (seconds >= 0.03 || count >= 256) return seconds / count;
  }
}

// Ten to each power of ten, from 1000 on.
std::vector<u32> roundNumbers() {
  std::vector<u32> numbers;
  for (u64 scale = 100;; scale *= 10) {
    for (const u64 digits : {10, 12, 15, 20, 25, 30, 40, 50, 60, 80}) {
      if (digits * scale > largestB2) return numbers;
      numbers.push_back(static_cast<u32>(digits * scale));
    }
  }
}

}  // namespace

DeviceCosts measureCosts(Engine& engine) {
  constexpr Engine::Register value = 0;
  constexpr Engine::Operand giant = SquareWalk::firstFreeOperand;
  const Residue random = Residue::random(engine.exponent(), 1);
  SquareWalk walk(engine);
  walk.setBase(random);
  walk.start(2, 1, giant);
  engine.write(value, random);

  const auto multiply = [&] { engine.multiplyByOperand(value, giant, SquareWalk::base); };
  const double squaring = secondsEach(engine, [&] { engine.square(value, 4); }) / 4;
  const double product = secondsEach(engine, multiply);
  // A giant step also pays for interrupting the products.
  const double both = secondsEach(engine, [&] {
    walk.step(giant);
    multiply();
  });
  // The limits keep a hiccup of the host from deciding the bounds.
  return {squaring,
          {std::clamp(product / squaring, 1.0, 4.0), std::clamp((both - product) / squaring, 2.0, 16.0)}};
}

double secondsPerSummand(Engine& engine) {
  constexpr u32 reach = 48;
  constexpr Engine::Operand input = 0;
  constexpr Engine::Operand output = 1;
  const std::unique_ptr<Convolver> convolver = engine.convolver(input, 2);
  engine.write(0, Residue::random(engine.exponent(), 1));
  engine.prepare(input, 0);
  const auto secondsFor = [&](u32 targets, u32 taps) {
    const auto repeated = [](u32 count, Engine::Operand operand) { return std::vector(count, operand); };
    const auto start = std::chrono::steady_clock::now();
    convolver->convolve(repeated(targets, output), repeated(taps, input),
                        repeated(targets + 2 * taps - 2, input));
    engine.finish();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  secondsFor(1, 1);
  return secondsFor(Convolver::mostTargets, reach + 1) / (Convolver::mostTargets * (2 * reach + 1));
}

u32 usualFactoredBits(u32 exponent) {
  return static_cast<u32>(std::max(3 * std::log2(exponent + 1.0) - 3.7, 0.0));
}

double Economy::chance(Bounds bounds) const { return chanceOfFactor(exponent, factoredBits, bounds); }

double Economy::cost(Bounds bounds) const {
  const double stageOne = fixedCost + std::numbers::log2e * bounds.b1;
  if (bounds.b2 == bounds.b1) return stageOne;
  const std::optional<StageTwoPlan> plan = means.best(bounds.b1, bounds.b2);
  return plan ? stageOne + plan->cost : INFINITY;
}

// The gain has one broad peak, so climbing from the usual bounds finds it.
Bounds Economy::bestBounds(Bounds given) const {
  const std::vector<u32> numbers = roundNumbers();
  const auto last = static_cast<int>(numbers.size()) - 1;
  const auto placeOf = [&](double number) {
    return static_cast<int>(std::lower_bound(numbers.begin(), numbers.end() - 1, number) - numbers.begin());
  };
  const auto boundsAt = [&](std::pair<int, int> places) {
    Bounds bounds = given;
    if (given.b1 == 0) {
      const u32 most = given.b2 == 0 ? largestB1 : std::min(given.b2, largestB1);
      bounds.b1 = std::min(numbers[std::clamp(places.first, 0, last)], most);
    }
    if (given.b2 == 0) {
      bounds.b2 = std::max(
          bounds.b1, !means.best(bounds.b1, bounds.b1) ? 0 : numbers[std::clamp(places.second, 0, last)]);
    }
    return bounds;
  };

  const double usualB1 = given.b1 != 0 ? given.b1 : std::clamp(worth / 300, 1000.0, double{largestB1});
  std::pair best{placeOf(usualB1), placeOf(20 * usualB1)};
  double bestGain = gain(boundsAt(best));
  for (std::pair centre{-1, -1}; centre != best;) {
    centre = best;
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
      const std::pair places{centre.first + neighbour / 3 - 1, centre.second + neighbour % 3 - 1};
      const double placesGain = gain(boundsAt(places));
      if (!(placesGain > bestGain)) continue;
      best = places;
      bestGain = placesGain;
    }
  }
  return boundsAt(best);
}

}  // namespace gpuowl::pm1
