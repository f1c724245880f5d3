#include <fmt/core.h>

#include <random>

#include "base/hash.h"
#include "jobs/cert/cert_kind.h"
#include "jobs/prp/proof.h"
#include "jobs/prp/prp_kind.h"
#include "jobs/rig.h"
#include "run/gerbicz.h"
#include "support/catch.h"

namespace gpuowl {
namespace {

// Of the proof of M1009 at power 3, by an independent implementation.
constexpr std::string_view knownProofMd5 = "71d5c722380a126ea652a5a76dc4f343";

struct PrpRig : Rig {
  PrpRig() : Rig(TestKind::prp, 1009) { settings.choices.proofPower = 3; }

  // The outcome's error counts, once its residue and its proof are checked.
  ErrorCounts finishRight() {
    const Answer outcome = finish();
    CHECK(outcome.res64 == 0x17E68FD77E2CEE81);
    CHECK(outcome.proofMd5 == knownProofMd5);
    CHECK(md5Of({readFile(folder / "proof/1009-3.proof", 561)}) == knownProofMd5);
    return outcome.errors;
  }
};

TEST_CASE("PRP gives GMP's type 1 residues") {
  for (u32 exponent = 3; exponent < 300; ++exponent) {
    if (!isPrime(exponent)) continue;
    CAPTURE(exponent);
    const Answer outcome = Rig(TestKind::prp, exponent).finish();
    CHECK(outcome.res64 == fermatRes64(exponent));
    CHECK(outcome.prime == (lucasLehmerRes64(exponent) == 0));
    CHECK(outcome.errors.total() == 0);
    CHECK(outcome["residue-type"] == "1");
  }
  const mpz_class modulus = mersenneNumber(2207);
  const std::string res2048 = Rig(TestKind::prp, 2207).finish()["res2048"];
  CHECK(res2048.size() == 512);
  CHECK(mpz_class(res2048, 16) == powerModulo(3, modulus - 1, modulus) % (mpz_class(1) << 2048));
  CHECK_THROWS_AS(Rig(TestKind::prp, 2).run(), InputError);
}

TEST_CASE("the proof is the known one at any shift, and nothing else is left") {
  for (const u32 shift : {0, 1, 1008}) {
    PrpRig rig;
    rig.settings.shift = shift;
    rig.settings.logStep = 1000;
    CHECK(rig.finishRight().total() == 0);
    CHECK(rig.logged("1009 OK 1000 99.11% "));
    CHECK(listFolder(rig.folder.path()).size() == 1);
  }
}

TEST_CASE("a cofactor's verdict agrees with GMP") {
  const std::vector<std::pair<u32, std::vector<mpz_class>>> cases = {
      {11, {23}}, {29, {233}}, {29, {233, 1103}}, {1009, {3454817}}, {1063, {1485761479}}};
  for (const auto& [exponent, factors] : cases) {
    Rig rig(prpJob(exponent, factors));
    mpz_class cofactor = mersenneNumber(exponent);
    for (const mpz_class& factor : factors) cofactor /= factor;
    const Answer outcome = rig.finish();
    CHECK(outcome.prime == (mpz_probab_prime_p(cofactor.get_mpz_t(), 10) != 0));
    CHECK(outcome.res64 == fermatRes64(exponent));
    CHECK(outcome["residue-type"] == "5");
  }
  for (const std::vector<mpz_class>& factors : {std::vector<mpz_class>{47}, {1}, {0}, {23, 23}, {23, 89}}) {
    CHECK_THROWS_AS(prpJob(11, factors)->requireRunnable({}), InputError);
  }
}

TEST_CASE("Cert work hashes GMP's residue, over a stop and a fault") {
  Rig rig(certJob(1009, 300));
  CHECK_THROWS_AS(rig.run(), InputError);
  const Residue start = Residue::random(1009, 1);
  writeBytes(rig.folder / "M1009.cert", start.bytes());
  rig.inject(Fault::Kind::flip, 300);
  rig.runFor(100);

  for (const auto& other : {std::vector<u8>(127), std::vector<u8>(126, 1)}) {
    writeBytes(rig.folder / "M1009.cert", other);
    CHECK_THROWS_AS(rig.run(), InputError);
  }
  writeBytes(rig.folder / "M1009.cert", start.bytes());
  const Answer outcome = rig.finish();
  const Residue end(1009, powerModulo(start.value(), mpz_class(1) << 300, mersenneNumber(1009)));
  Sha3Digest digest = sha3Of({end.bytes()});
  std::ranges::reverse(digest);
  CHECK(outcome["sha3-hash"] == hexOf(digest));
  CHECK(outcome.errors.gerbicz == 1);
  CHECK(listFolder(rig.folder.path()).empty());
}

TEST_CASE("200 flips and zeros, a quarter of them in the last block, are caught and counted") {
  std::mt19937_64 random(1);
  for (u32 index = 0; index < 200; ++index) {
    const u32 iteration = index < 50 ? 1009 - index / 2 : 1 + random() % 1009;
    CAPTURE(index, iteration);
    PrpRig rig;
    rig.inject(index % 2 == 0 ? Fault::Kind::flip : Fault::Kind::zero, iteration, random());
    CHECK(rig.finishRight() == ErrorCounts{.gerbicz = 1});
    CHECK(rig.logged("1009 EE "));
  }
}

TEST_CASE("PRP recovers from nan and stall as Lucas-Lehmer does") {
  for (const u32 iteration : {1, 505, 1009}) {
    PrpRig rig;
    rig.inject(iteration == 505 ? Fault::Kind::stall : Fault::Kind::nan, iteration);
    CHECK(rig.finishRight() == (iteration == 505 ? ErrorCounts{.stall = 1} : ErrorCounts{.invalid = 1}));
    CHECK(rig.device.created.back().legacy == (iteration == 505));
  }
}

TEST_CASE("no single fault in any write, copy, product or reading reaches the result or the proof") {
  for (u32 target = 1; true; ++target) {
    CAPTURE(target);
    PrpRig rig;
    u32 count = 0;
    const auto strikes = [&] { return !rig.logged("building the proof") && ++count == target; };
    rig.device.onReading = [&](Reading& reading, EngineChoice) {
      if (strikes()) reading.value = reading.value + Residue::powerOfTwo(1009, 500);
    };
    rig.device.afterOperation = [&](FaultyBackend::Operation, Engine& exact, Engine::Register changed) {
      if (strikes()) FaultyBackend::spoil(exact, changed);
    };
    rig.finishRight();
    if (count < target) break;
  }
}

TEST_CASE("a device that gives every reading the same value passes no check") {
  Rig rig(TestKind::prp, 1009);
  rig.settings.choices.proofPower = 0;
  rig.device.onReading = [&](Reading& reading, EngineChoice) {
    if (rig.device.squarings > 100) reading.value = Residue::random(1009, 1);
  };
  CHECK_THROWS_AS(rig.run(), RunError);
  CHECK(rig.newest().current.iteration == 0);
}

TEST_CASE("a state saved between two checks is checked on resume") {
  for (const u64 stopAt : {20, 200, 960, 1000, 1030}) {
    for (const bool faulty : {false, true}) {
      CAPTURE(stopAt, faulty);
      PrpRig rig;
      rig.settings.logStep = 7;
      if (faulty) rig.inject(Fault::Kind::flip, 10);
      rig.stopRequested = [&] { return rig.device.squarings >= stopAt; };
      REQUIRE_FALSE(rig.run());
      REQUIRE(rig.errors().total() == 0);
      REQUIRE(rig.newest().current.iteration > 10);
      rig.stopRequested = [] { return false; };
      rig.runFor(1);
      CHECK(rig.finishRight().gerbicz == (faulty ? 1 : 0));
    }
  }
}

TEST_CASE("the end of a limited run is verified") {
  PrpRig rig;
  rig.inject(Fault::Kind::flip, 333);
  rig.runFor(333);
  CHECK(rig.errors().gerbicz == 1);
  CHECK(rig.newest().current.iteration == 333);
}

TEST_CASE("deleted points leave a valid proof of a lower power") {
  PrpRig rig;
  rig.runFor(600);
  REQUIRE(std::filesystem::remove(rig.testFolder() / "points/127"));
  const Answer outcome = rig.finish();
  CHECK(outcome.res64 == fermatRes64(1009));
  CHECK(outcome.proofPower == 2);
  CHECK(verifyProofFile(rig.folder / "proof/1009-2.proof", rig.bench(), {}, rig.log));
}

TEST_CASE("a PRP test of PRPLL is continued with its proof points") {
  const mpz_class modulus = mersenneNumber(1009);
  const auto term = [&](u32 iteration) {
    return Residue(1009, powerModulo(3, mpz_class(1) << iteration, modulus));
  };
  const auto withChecksum = [](const std::string& header, const Residue& residue) {
    std::vector<u8> words = residue.bytes();
    words.resize(128);
    std::vector<u8> file(header.begin(), header.end());
    appendLittleEndian(file, crc32Of({words}), 4);
    file.insert(file.end(), words.begin(), words.end());
    return file;
  };
  PrpRig rig;
  const std::string header = fmt::format(
      "OWL PRP 13 N=1*2^1009-1 k=400 block=200 res64={:016x} err=2 time=1.5\n", term(400).res64());
  writeBytes(rig.testFolder() / "1009-000000400.prp", withChecksum(header, term(0) * term(200)));
  for (const u32 point : {127, 253, 380}) {
    writeBytes(rig.testFolder() / "proof" / std::to_string(point), withChecksum("", term(point)));
  }
  CHECK(rig.finishRight().gerbicz == 2);
  CHECK(rig.logged("resumes at iteration 400 of 1009, with start shift 0"));
}

TEST_CASE(
    "the checks of n iterations take about the square root of 3n squarings, and a third as many products") {
  Rig rig(TestKind::prp, 30'011);
  rig.settings.choices.proofPower = 0;
  rig.runFor(30'000);
  CHECK(rig.device.squarings - 30'000 <= 310);
  CHECK(rig.device.multiplications <= 110);
}

TEST_CASE("checks come more often as faults do, and less often as they recede") {
  const u32 clean = gerbiczInterval({}, 1'000'000);
  const u32 once = gerbiczInterval({.gerbicz = 1}, 1'000'000);
  CHECK(once < clean / 10);
  CHECK(gerbiczInterval({.gerbicz = 10}, 1'000'000) < once);
  CHECK(gerbiczInterval({.gerbicz = 1}, 100'000'000) > 10 * once);
}

}  // namespace
}  // namespace gpuowl
