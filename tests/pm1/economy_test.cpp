#include "jobs/pm1/economy.h"

#include <cmath>

#include "engine/gmp_engine.h"
#include "jobs/pm1/chance.h"
#include "support/catch.h"

namespace gpuowl::pm1 {

namespace {

Economy firstTimeTest(u64 tableCapacity) { return {140'000'041, 77, 140'000'041, {tableCapacity}}; }

}  // namespace

TEST_CASE("Dickman's function has its published values") {
  const auto [u, rho] = GENERATE(table<double, double>({{0.5, 1},
                                                        {2, 1 - std::log(2)},
                                                        {2.5, 0.130319562},
                                                        {3, 0.0486083883},
                                                        {5, 3.54724700e-4},
                                                        {10, 2.77017184e-11}}));
  CHECK_THAT(dickmanRho(u), Catch::Matchers::WithinRel(rho, 1e-3));
}

TEST_CASE("the chance of a factor at 140M, after trial factoring to 77 bits") {
  const auto [bounds, percent] = GENERATE(table<Bounds, double>(
      {{{500'000, 20'000'000}, 3.41}, {{1'000'000, 30'000'000}, 4.03}, {{1'000'000, 300'000'000}, 5.82}}));
  CHECK_THAT(100 * chanceOfFactor(140'000'041, 77, bounds), Catch::Matchers::WithinAbs(percent, 0.01));
}

TEST_CASE("a number that is factored to its square root has no chance") {
  CHECK(chanceOfFactor(127, 64, {1000, 100'000}) == 0);
}

TEST_CASE("no bounds gain noticeably more than the chosen ones") {
  const Economy economy = firstTimeTest(GENERATE(16, 1900));
  const Bounds best = economy.bestBounds({});
  CAPTURE(best.b1, best.b2);
  CHECK(economy.gain(best) > 0.015 * economy.worth);
  for (u32 b1 = 50'000; b1 < 5'000'000; b1 += b1 / 2) {
    for (u32 b2 = b1; b2 < 200'000'000; b2 += b2 / 2)
      REQUIRE(economy.gain({b1, b2}) < 1.005 * economy.gain(best));
  }
}

TEST_CASE("the bounds follow the memory, the costs and the worth of a factor") {
  const Bounds usual = firstTimeTest(1900).bestBounds({});
  CHECK((400'000 <= usual.b1 && usual.b1 <= 800'000));
  CHECK((15'000'000 <= usual.b2 && usual.b2 <= 25'000'000));
  CHECK(firstTimeTest(16).bestBounds({}).b2 < usual.b2);
  const Bounds withoutMemory = firstTimeTest(0).bestBounds({});
  CHECK(withoutMemory.b2 == withoutMemory.b1);

  Economy economy = firstTimeTest(1900);
  economy.means.costs.product = 3;
  CHECK(economy.bestBounds({}).b2 < usual.b2);
  economy = firstTimeTest(1900);
  economy.worth *= 2;
  CHECK(economy.bestBounds({}).b1 > usual.b1);
}

TEST_CASE("the polynomial is chosen where the memory and the bounds make it pay") {
  const auto meansWith = [](u64 capacity, u32 largestDegree) {
    return Means{capacity * 6 / 5,
                 {.summand = 0.008},
                 {{{NumberType::fp64, 15 << 19}, capacity * 6 / 5, 0},
                  {{NumberType::fp64, 9 << 20}, capacity, largestDegree, 1.2}}};
  };
  const StageTwoPlan plan = meansWith(1000, 240).best(1'000'000, 200'000'000).value();
  REQUIRE(plan.isPolynomial());
  CHECK(plan.longer.length == 9 << 20);
  CHECK(std::get<PolynomialShape>(plan.shape).entries() <= 1000);
  CHECK(std::get<PolynomialShape>(meansWith(1000, 48).best(1'000'000, 200'000'000)->shape).degree == 48);
  CHECK(!meansWith(20, 240).best(1'000'000, 200'000'000)->isPolynomial());
  CHECK(!meansWith(1000, 240).best(10'000, 200'000)->isPolynomial());

  Economy economy = firstTimeTest(1200);
  const Bounds byPairing = economy.bestBounds({});
  economy.means = meansWith(1000, 240);
  CHECK(economy.bestBounds({}).b2 >= 4 * byPairing.b2);
}

TEST_CASE("a table counts its entries in whole pages of the device's memory") {
  // A residue has 16.7 MB, and so takes 18.
  const auto engine = makeGmpEngine(140'000'041);
  const Means means = meansOf(*engine, GmpBackend(), {u64{1800} << 20, Method::pairing}, {});
  CHECK(means.tableCapacity == 88);
  CHECK(stageTwoBytes(*engine, Method::pairing, 88) == u64{1800} << 20);
}

TEST_CASE("given bounds are kept, and the other is chosen to suit") {
  const Economy economy = firstTimeTest(200);
  CHECK(economy.bestBounds({7, 11}) == Bounds{7, 11});
  CHECK(economy.bestBounds({0, 500}) == Bounds{500, 500});
  const Bounds withB1 = economy.bestBounds({123'457, 0});
  CHECK((withB1.b1 == 123'457 && withB1.b2 > 1'000'000));
  const Bounds withB2 = economy.bestBounds({0, 7'654'321});
  CHECK((withB2.b1 > 100'000 && withB2.b1 < 1'000'000 && withB2.b2 == 7'654'321));
  CHECK(economy.bestBounds({largestB1, 0}).b2 >= largestB1);
}

}  // namespace gpuowl::pm1
