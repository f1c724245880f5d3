// The candidates, the kernels and the checks on them.
#include <algorithm>
#include <numeric>

#include "jobs/tf/brute_force.h"
#include "jobs/tf/checks.h"
#include "jobs/tf/self_test.h"
#include "jobs/tf/sweep.h"
#include "support/catch.h"
#include "support/test_device.h"

namespace gpuowl {
namespace {

// A stretch no longer than a sample is checked whole: every survivor, and every remainder.
void checkBothEnds(const SearchPlan& plan, u32 exponent, u32 bits) {
  INFO("exponent " << exponent << ", " << bits << " bits in " << describeArithmetic(plan.arithmetic, bits));
  constexpr u32 span = 1000 * classModulus;
  const mpz_class top = (mpz_class(1) << (bits - 1)) / exponent;
  for (const mpz_class& firstK : {mpz_class(top / 2), mpz_class(top - span)}) {
    const Level level = Level(exponent, bits).narrowed(firstK, firstK + span);
    Searcher searcher(plan, level);
    LevelPosition position;
    for (u32 round = 0; round < 4; ++round) {
      searcher.start({level.next(position, 1000).value()});
      CHECK_NOTHROW(searcher.finish());
    }
  }
}

void checkEdges(u32 exponents) {
  std::mt19937_64 random(7);
  for (const u32 bits : {57, 58, 80, 81, 87, 88, 95}) {
    for (const Arithmetic arithmetic : usableArithmetics(testDevice(), bits)) {
      const SearchPlan plan{.device = testDevice(), .arithmetic = arithmetic};
      // The fewest squarings, the most, and nearly all of them doubled in each arithmetic.
      for (const u32 exponent : {97U, 4'294'967'291U, 2'147'483'659U}) checkBothEnds(plan, exponent, bits);
      for (u32 count = 0; count < exponents; ++count) {
        checkBothEnds(plan, randomExponent(random, 8 + random() % 25), bits);
      }
    }
  }
}

}  // namespace

TEST_CASE("stretches of any lengths cover a level's candidates exactly once") {
  std::mt19937_64 random(1);
  for (const auto& [exponent, bits] : {std::pair(3U, 3U), {11U, 11U}, {11U, 7U}, {23U, 22U}, {1009U, 27U}}) {
    std::vector<u64> expected;
    for (u64 q = 1; q < u64{1} << bits && mersenneNumber(exponent) > fromWord64(q); q += 2 * exponent) {
      if (q > u64{1} << (bits - 1) && (q % 8 == 1 || q % 8 == 7) && std::gcd(q, 1155) == 1)
        expected.push_back(q);
    }
    const Level level(exponent, bits);
    LevelPosition position;
    std::vector<u64> covered;
    while (const std::optional<Stretch> stretch = level.next(position, 1 + random() % 9)) {
      for (u32 index = 0; index < stretch->length; ++index) {
        covered.push_back(lowWord64(stretch->first) + index * candidateSpacing(exponent));
      }
    }
    std::ranges::sort(covered);
    CHECK(covered == expected);
    CHECK(level.fractionDone(position) == 1);
  }
}

TEST_CASE("every remainder and survivor is right at the edges of each width") { checkEdges(2); }

TEST_CASE("the same for 200 exponents", "[.slow]") { checkEdges(200); }

TEST_CASE("the factoring self-test passes") {
  Log log = Log::toMemory();
  CHECK(selfTestFactoring(testDevice(), "", false, log));
}

TEST_CASE("a small GPU without FP64 can factor") {
  Device small = testDevice();
  small.isGpu = true;
  small.hasDouble = false;
  small.localMemory = 32 << 10;
  small.largestGroup = 256;
  const SearchPlan plan = fastestPlan({.device = small}, Level(109, 80));
  CHECK(plan.arithmetic == Arithmetic::integer);
  CHECK(plan.shape.segmentWords * sizeof(u32) < small.localMemory);
  CHECK(findsFactor(plan, 109, mpz_class("870035986098720987332873")));
  CHECK_FALSE(
      findsFactor(plan, 109, mpz_class("870035986098720987332873") + fromWord64(candidateSpacing(109))));
}

TEST_CASE("the sieve's phases are exact to the end of the longest stretch") {
  const KernelShape shape = defaultShape(testDevice());
  const SieveTables tables = Sieve(Level(147'000'053, 74), shape).tables();
  const u32 segment = tables.longestStretch / shape.segmentLength() - 1;
  REQUIRE(tables.moduli.back().period > shape.segmentLength());
  for (size_t index = 0; index < tables.moduli.size(); ++index) {
    const auto [period, advance] = tables.moduli[index];
    const u64 start = period / 3;
    const u32 phase = static_cast<u32>(((start << 32) + period - 1) / period) + segment * advance;
    const u64 distance =
        index < tables.patternCount ? shape.segmentWords : period - shape.segmentLength() % period;
    if (u64{phase} * period >> 32 != (start + segment * distance) % period) FAIL("period " << period);
  }
}

TEST_CASE("a wrong remainder, a lost survivor or an extra one is a mismatch") {
  constexpr u32 exponent = 147'000'053;
  const Level level(exponent, 60);
  const Sieve sieve(level, defaultShape(testDevice()));
  LevelPosition position;
  const Round round{.stretches = {level.next(position, 100).value()}, .sampleLength = 100};
  const auto reportOf = [&](u32 index) {
    const mpz_class q = round.stretches[0].first + fromWord64(candidateSpacing(exponent)) * index;
    mpz_class power;
    mpz_powm_ui(power.get_mpz_t(), mpz_class(2).get_mpz_t(), exponent + 1, q.get_mpz_t());
    return Report{0, index, static_cast<u32>(power.get_ui())};
  };
  std::vector<Report> reports;
  for (const u32 index : sieve.survivors(round.stretches[0])) reports.push_back(reportOf(index));
  const auto check = [&] { return checkReports(exponent, Arithmetic::mixed, sieve, round, reports); };
  REQUIRE(check().empty());

  SECTION("wrong") { reports[1].remainder ^= 4; }
  SECTION("a false factor") { reports[1].remainder = 2; }
  SECTION("lost") { reports.pop_back(); }
  SECTION("twice") { reports.push_back(reports[0]); }
  SECTION("no candidate") { reports.push_back(reportOf(100)); }
  CHECK_THROWS_AS(check(), FactorMismatch);
}

TEST_CASE("composite divisors are split") {
  using Numbers = std::vector<mpz_class>;
  CHECK(primeParts(11, 2047) == Numbers{23, 89});
  CHECK(primeParts(29, mersenneNumber(29)) == Numbers{233, 1103, 2089});
  CHECK(primeParts(67, mersenneNumber(67)) == Numbers{193707721, mpz_class("761838257287")});
  CHECK(primeParts(1093, 43721) == Numbers{43721});
}

}  // namespace gpuowl
