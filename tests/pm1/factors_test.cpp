#include "jobs/pm1/factors.h"

#include "support/catch.h"

namespace gpuowl::pm1 {

namespace {

using Factors = std::vector<mpz_class>;

Factors factorsIn(u32 exponent, const Factors& gathered, const Factors& known, Bounds bounds) {
  mpz_class value = 1'000'003;
  for (const mpz_class& factor : gathered) value *= factor;
  return newFactors({exponent, value}, known, bounds);
}

}  // namespace

TEST_CASE("a composite GCD is split into primes, and known factors are left out") {
  // Their k are 2^4 * 107, 3 * 1931 * 16987 and 23 * 113 * 3937229.
  const Factors factors = {3'454'817, 198582684439_mpz, 20649907789079_mpz};
  CHECK(factorsIn(1009, {}, {}, {1000, 1000}).empty());
  CHECK(factorsIn(1009, factors, {}, {2000, 4'000'000}) == factors);
  CHECK(factorsIn(1009, factors, {factors[1]}, {2000, 4'000'000}) == Factors{factors[0], factors[2]});
  CHECK(factorsIn(1009, factors, {factors[0] * factors[2]}, {2000, 4'000'000}) == Factors{factors[1]});
  CHECK(factorsIn(1009, {factors[0]}, factors, {1000, 1000}).empty());
}

TEST_CASE("factors that appear at the same prime are told apart") {
  const auto [exponent, factors] = GENERATE(table<u32, Factors>({{3779, {2'086'009, 6'084'191}},
                                                                 {1451, {174'121, 696'481}},
                                                                 {2593, {15'559, 62'233}},
                                                                 {8221, {920'753, 9'667'897}}}));
  CHECK(factorsIn(exponent, factors, {}, {50, 50}) == factors);
}

TEST_CASE("a zero gives the prime factors that the bounds reach, and never the number itself") {
  CHECK(newFactors({11, 0}, {}, {10, 10}) == Factors{23, 89});
  CHECK(newFactors({29, 0}, {233}, {100, 100}) == Factors{1103, 2089});
  CHECK(newFactors({61, 0}, {}, {2000, 2000}).empty());
  CHECK(newFactors({101, 0}, {}, {10, 10}).empty());
}

}  // namespace gpuowl::pm1
