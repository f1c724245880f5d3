// Both stages on GMP's engine: what they find, through stops and faults.
#include "engine/gmp_engine.h"
#include "jobs/pm1/stage_one.h"
#include "pm1/rig.h"
#include "support/catch.h"

namespace gpuowl::pm1 {

namespace {

void limitMemory(Rig& rig, u32 exponent, u64 entries) {
  auto& settings = rig.settings.of<Settings>();
  const u64 least = settings.method == Method::polynomial ? 22 : 12;
  settings.memoryBytes = (least + entries) * Residue::byteCount(exponent);
}

}  // namespace

TEST_CASE("stage 1 raises 3 to 2p lcm(1..B1), in stretches of any length") {
  const auto [b1, interval] =
      GENERATE(table<u32, u32>({{3, 1}, {64, 1}, {243, 100}, {1000, 300}, {1000, 9999}}));
  const u32 exponent = 1009;
  mpz_class expected = 1;
  for (u32 number = 2; number <= b1; ++number) expected = lcm(expected, number);
  expected *= 2 * exponent;
  const mpz_class power = stageOnePower(exponent, b1);
  REQUIRE(power == expected);

  const auto bits = static_cast<u32>(mpz_sizeinbase(power.get_mpz_t(), 2));
  const auto engine = makeGmpEngine(exponent);
  State state = {.verified = std::make_shared<const Residue>(exponent, 1)};
  // Each stage is dropped after a few calls, wherever that falls.
  for (u32 calls = 1; state.verifiedBits != bits; ++calls) {
    const auto stage = startStageOne(*engine, power, checkBlockFor(bits), state, interval);
    for (u32 call = 0; call < calls && !stage->checkDue(); ++call) stage->advance(7, UINT64_MAX);
    Health health;
    state = stage->capture(health);
    REQUIRE(!health.symptom);
    REQUIRE(state.verified->value() ==
            powerModulo(3, power >> (bits - state.verifiedBits), mersenneNumber(exponent)));
  }
}

TEST_CASE("a factor is found at its least bounds, with any memory, and not below them") {
  const u32 seed = GENERATE(range(0U, 12U));
  const auto [exponent, factor, bounds] = findTarget(seed, 700, 20 << seed / 2, 400 << seed / 2);
  const auto [b1, b2] = bounds;
  CAPTURE(exponent, factor.get_str(), b1, b2);
  Rig rig;
  rig.settings.of<Settings>().method = GENERATE(Method::pairing, Method::polynomial);
  limitMemory(rig, exponent, 1 + seed * seed * seed % 97);
  const Json result = rig.run(exponent, bounds);
  CHECK(hasFactor(result, factor));
  CHECK((result["status"] == "F" && result["b1"] == b1 && result["b2"] == b2));
  // The first prime of stage 2, and the last of stage 1.
  CHECK(hasFactor(rig.run(exponent, {b2 - 1, 2 * b2}), factor));
  const Json ofStageOne = rig.run(exponent, {b2, b2});
  CHECK((hasFactor(ofStageOne, factor) && !ofStageOne.contains("b2")));
  CHECK(!hasFactor(rig.run(exponent, {b2 - 1, b2 - 1}), factor));
}

TEST_CASE("stops anywhere, and another method or amount of memory after each, lose no factor") {
  const u32 seed = GENERATE(range(0U, 2U));
  const auto [exponent, factor, bounds] = findTarget(seed, 700, 3000, 6000);
  // So that the factor's prime lies between stops.
  const Bounds wider = {bounds.b1, bounds.b2 + seed * 1000};
  std::mt19937 random(seed);
  Rig rig;
  u32 polls = 0;
  rig.stopRequested = [&] { return ++polls > 8 && random() % 8 == 0; };
  Json result;
  u32 runs = 0;
  for (; result.is_null(); ++runs) {
    REQUIRE(runs < 500);
    polls = 0;
    rig.settings.iterations = 1 + random() % 40;
    rig.settings.of<Settings>().method = random() % 2 == 0 ? Method::pairing : Method::polynomial;
    limitMemory(rig, exponent, 1 + random() % 60);
    result = rig.run(exponent, wider);
  }
  CHECK(runs > 4);
  CHECK(hasFactor(result, factor));
  CHECK(rig.errors.is_null());
}

TEST_CASE("an injected fault in either stage is undone and counted") {
  static const Target target = findTarget(1, 700, 3000, 6000);
  const Bounds bounds = {std::max(target.bounds.b1, 300U), target.bounds.b2};
  const Json clean = Rig().run(target.exponent, bounds);
  REQUIRE(hasFactor(clean, target.factor));
  const auto bits =
      static_cast<u32>(mpz_sizeinbase(stageOnePower(target.exponent, bounds.b1).get_mpz_t(), 2));

  using enum Fault::Kind;
  const Fault::Kind kind = GENERATE(flip, zero, two, nan, stall, memory);
  const u32 iteration = GENERATE_COPY(1U, 100U, bits, bits + 1, bits + 40);
  CAPTURE(kind, iteration);
  Rig rig;
  rig.settings.injections = {{{kind, 5}, iteration}};
  rig.settings.of<Settings>().method = GENERATE(Method::pairing, Method::polynomial);
  limitMemory(rig, target.exponent, 30);
  CHECK(rig.run(target.exponent, bounds) == clean);
  CHECK(rig.logged("Going back to iteration"));
  CHECK(rig.errors.size() == (kind == stall ? 0 : 1));
}

TEST_CASE("a fault before a stop is found after it") {
  const auto [exponent, factor, bounds] = findTarget(2, 700, 300, 600);
  Rig rig;
  rig.settings.injections = {{{Fault::Kind::flip, 5}, 20}};
  rig.settings.iterations = 50;
  REQUIRE(rig.run(exponent, {bounds.b2, bounds.b2}).is_null());
  rig.settings = {};
  CHECK(hasFactor(rig.run(exponent, {bounds.b2, bounds.b2}), factor));
  CHECK(rig.logged("resumes at iteration 50"));
  CHECK(rig.logged("a failed Gerbicz check. Going back to iteration 0"));
}

TEST_CASE("numbers that the bounds factor wholly give their factors, and primes give none") {
  Rig rig;
  CHECK(rig.run(11, {100, 1000})["factors"] == Json{"23", "89"});
  CHECK(rig.run(37, {200, 100'000})["factors"] == Json{"223", "616318177"});
  CHECK(rig.run(67, {3000, 10'000})["factors"] == Json{"193707721", "761838257287"});
  for (const u32 exponent : {3, 5, 7, 31, 61, 127}) CHECK(rig.run(exponent, {100, 2000})["status"] == "NF");
  CHECK(!rig.logged("error"));
}

}  // namespace gpuowl::pm1
