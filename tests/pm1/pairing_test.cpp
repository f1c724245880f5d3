#include "jobs/pm1/pairing.h"

#include <algorithm>
#include <random>

#include "base/primes.h"
#include "base/residue.h"
#include "jobs/pm1/bounds.h"
#include "support/catch.h"

namespace gpuowl::pm1 {

namespace {

// Requires all that stage 2 relies on, and returns the number of terms.
size_t requireCover(u32 low, u32 high, PairingShape shape) {
  const Pairing pairing(shape);
  size_t count = 0;
  for (u32 from = low, nextStep = nearestStep(low + 1, shape.stride); from != high;) {
    const Segment segment = pairing.plan(from, high);
    REQUIRE((segment.low == from && from < segment.high && segment.high <= high));
    REQUIRE(std::ranges::is_sorted(segment.terms));
    std::vector<bool> covered(segment.high - from + 1);
    for (const Term& term : segment.terms) {
      const i64 centre = i64{term.step} * shape.stride;
      const i64 offset = pairing.offsets().at(term.entry);
      for (const i64 number : {std::abs(centre - offset), centre + offset}) {
        if (from < number && number <= segment.high) covered[number - from] = true;
      }
    }
    REQUIRE(std::ranges::all_of(primesBetween(from, segment.high),
                                [&](u32 prime) { return covered[prime - from]; }));
    if (!segment.terms.empty()) {
      REQUIRE(segment.terms.front().step >= nextStep);
      nextStep = segment.terms.back().step + 1;
    }
    count += segment.terms.size();
    from = segment.high;
  }
  return count;
}

}  // namespace

TEST_CASE("the sieve agrees with GMP") {
  const auto [low, high] = GENERATE(table<u32, u32>({{0, 1},
                                                     {0, 2},
                                                     {2, 2},
                                                     {2, 3},
                                                     {1, 1000},
                                                     {113, 127},
                                                     {120, 121},
                                                     {9, 8},
                                                     {4'294'966'000, 4'294'967'295}}));
  std::vector<u32> expected;
  for (u64 number = u64{low} + 1; number <= high; ++number) {
    if (isPrime(static_cast<u32>(number))) expected.push_back(static_cast<u32>(number));
  }
  CHECK(primesBetween(low, high) == expected);
}

TEST_CASE("a pairing covers every prime, whatever the range and the memory") {
  std::mt19937 random(16);
  const auto upToBits = [&](u32 bits) { return static_cast<u32>(random() % (u32{2} << random() % bits)); };
  for (int round = 0; round < 200; ++round) {
    const u32 low = leastB1 + upToBits(31);
    const u32 high = low + 1 + upToBits(17);
    const u64 capacity = 1 + upToBits(12);
    // The shape of a far longer range too, as when a run resumes near its end.
    const PairingShape shape = chooseShape(low, round % 2 == 0 ? high : high + 30'000'000, capacity);
    CAPTURE(low, high, capacity, shape.stride, shape.entries);
    REQUIRE(shape.entries <= capacity);
    requireCover(low, high, shape);
  }
  requireCover(largestB2 - 100'000, largestB2, {2310, 1000});
}

TEST_CASE("with a large card's memory a prime takes under 0.55 terms, as the model says") {
  const u32 low = 1'000'000;
  const u32 high = 10'000'000;
  const PairingShape shape = chooseShape(low, high, 1000);
  const auto terms = static_cast<double>(requireCover(low, high, shape));
  CHECK(terms < 0.55 * static_cast<double>(primesBetween(low, high).size()));
  CHECK_THAT(stageTwoCost(low, high, shape, {.product = 1, .giantStep = 0}),
             Catch::Matchers::WithinRel(terms, 0.03));
}

}  // namespace gpuowl::pm1
