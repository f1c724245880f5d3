#include "jobs/prp/proof.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/hash.h"
#include "jobs/prp/proof_arithmetic.h"
#include "jobs/prp/proof_points.h"
#include "jobs/rig.h"
#include "support/catch.h"
#include "support/file_fault.h"
#include "support/foreign_saves.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

// The residues 0 to p of a PRP test.
std::vector<Residue> prpResidues(u32 exponent) {
  std::vector<Residue> residues = {Residue(exponent, 3)};
  while (residues.size() <= exponent) residues.push_back(residues.back() * residues.back());
  return residues;
}

Residue residuePower(const Residue& base, u64 power) {
  mpz_class result;
  mpz_powm_ui(result.get_mpz_t(), base.value().get_mpz_t(), power,
              mersenneNumber(base.exponent()).get_mpz_t());
  return {base.exponent(), result};
}

// One part of a proof, straight from the definition, by folding all the residues of its span.
std::vector<u8> referenceProofPart(std::span<const Residue> residues, u32 length, u32 power, u32 hashBits) {
  std::vector<u8> part = residues[length].bytes();
  Sha3Digest digest = sha3Of({part});
  std::vector<Residue> folded(residues.begin(), residues.begin() + length + 1);
  for (u32 level = 0; level < power; ++level) {
    if (folded.size() % 2 == 0) folded.push_back(folded.back() * folded.back());
    const size_t span = folded.size() / 2;
    part = joined({part, folded[span].bytes()});
    digest = sha3Of({digest, folded[span].bytes()});
    const u64 hash = fromLittleEndian(Bytes(digest).first(hashBits / 8));
    for (size_t index = 0; index <= span; ++index)
      folded[index] = residuePower(folded[index], hash) * folded[index + span];
    folded.erase(folded.begin() + static_cast<i64>(span) + 1, folded.end());
  }
  return part;
}

// A PRP test with exact arithmetic in a folder of its own.
struct ProofRun {
  explicit ProofRun(u32 testedExponent) : exponent(testedExponent), residues(prpResidues(testedExponent)) {}

  ProofPoints pointsAt(u32 iteration, std::optional<u32> power) {
    return {owner, folder / "points", exponent, power, iteration, log};
  }

  void savePoints(ProofPoints& points, u32 from = 0) const {
    for (auto point = points.nextAfter(from); point; point = points.nextAfter(*point))
      points.save(*point, residues.at(*point));
  }

  std::optional<StagedProof> tryStage(ProofPoints& points, const std::vector<mpz_class>& factors = {}) {
    return stageProof(points, residues.back(), file, engine, log, factors);
  }
  StagedProof stage(ProofPoints& points) { return tryStage(points).value(); }
  void publish(u32 power, std::string_view md5 = "") {
    publishProof(owner, file, exponent, {power, std::string(md5)}, log);
  }

  StagedProof prove(std::optional<u32> power) {
    ProofPoints points = pointsAt(0, power);
    savePoints(points);
    return stage(points);
  }

  bool verify() const { return verifyProofFile(file, bench, {}, log); }

  // Without syncing, for the tests that try thousands.
  bool verify(Bytes bytes) const {
    File::create(file).write(bytes);
    return verify();
  }

  bool logged(std::string_view text) const { return log.captured().find(text) != std::string::npos; }
  fs::path pointFile(u32 iteration) const { return folder / "points" / std::to_string(iteration); }

  u32 exponent;
  std::vector<Residue> residues;
  TemporaryFolder folder;
  fs::path file = folder / "staged";
  Log log = Log::toMemory();
  GmpBackend backend;
  JobFolder owner{folder.path(), "owner"};
  Workbench bench{.backend = [this](EngineChoice, u32) -> Backend& { return backend; }};
  EngineHistory history;
  CheckedEngine engine{bench, exponent, {}, history, log};
};

constexpr std::string_view md5Of1009 = "71d5c722380a126ea652a5a76dc4f343";

TEST_CASE("The proof of M1009 at power 3 is the known one") {
  CHECK(proofIterations(1009, 3) == std::vector<u32>{127, 253, 380, 505, 632, 758, 885});
  ProofRun run(1009);
  const StagedProof proof = run.prove(3);
  CHECK(proof.power == 3);
  CHECK(proof.md5 == md5Of1009);
  CHECK(md5Of({readFile(run.file, 561)}) == md5Of1009);
  CHECK(run.verify());
  CHECK(run.logged("M1009 is composite, res64 17e68fd77e2cee81"));

  for (int repeat = 0; repeat < 2; ++repeat) run.publish(3);
  CHECK(listFolder(run.folder / "proof") == std::vector{run.folder / "proof/1009-3.proof"});
  CHECK(!fs::exists(run.file));
}

TEST_CASE("Proofs of every power that an exponent allows agree with the definition") {
  const u32 exponent = GENERATE(3, 5, 7, 11, 17, 127, 257);
  for (u32 power = 1; power <= 7; ++power) {
    CAPTURE(exponent, power);
    ProofRun run(exponent);
    const u32 reached = run.prove(power).power;
    REQUIRE(reached >= 1);
    CHECK(run.logged("the exponent allows no more") == (reached < power));
    CHECK(readProof(run.file).body == referenceProofPart(run.residues, exponent, reached, 64));
    CHECK(run.verify());
    CHECK(run.logged("probable prime") == (exponent != 11 && exponent != 257));
  }
}

TEST_CASE("The default proof power is PRPLL's, and is lowered to fit the disk") {
  CHECK(defaultProofPower(1'000'003) == 7);
  CHECK(defaultProofPower(6'972'593) == 8);
  CHECK(defaultProofPower(59'999'999) == 9);
  CHECK(defaultProofPower(60'000'011) == 10);
  CHECK(defaultProofPower(240'000'007) == 11);
  CHECK(defaultProofPower(61) == 1);

  ProofRun run(3);
  constexpr u32 exponent = 4'000'000'007;
  const u64 residuesThatFit = freeDiskBytes(run.folder.path()) / Residue::byteCount(exponent);
  const ProofPoints points(run.owner, run.folder / "points", exponent, 13, 0, run.log);
  CHECK(u64{1} << points.power() <= residuesThatFit + 1);
  CHECK((points.power() == 13 || u64{2} << points.power() > std::max<u64>(residuesThatFit, 40) - 40));
  CHECK(run.logged("the disk has less than") == (points.power() < 13));
}

TEST_CASE("A lost, damaged or wrong point gives a valid proof of a lower power") {
  const std::string harm = GENERATE("deleted", "cut", "flipped", "zero", "wrong");
  const bool resumed = GENERATE(false, true);
  CAPTURE(harm, resumed);
  ProofRun run(1009);
  ProofPoints points = run.pointsAt(0, 5);
  run.savePoints(points);
  const fs::path point = run.pointFile(proofIterations(1009, 4).front());
  std::vector<u8> bytes = readFile(point, 1000);
  if (harm == "cut") bytes.pop_back();
  if (harm == "flipped") bytes[50] ^= 1;
  if (harm == "zero") bytes = checkedWordsOf(Residue(1009, 0));
  if (harm == "wrong") bytes = checkedWordsOf(Residue::random(1009, 1));
  replaceFile(point, {bytes});
  if (harm == "deleted") removePath(point);

  ProofPoints reopened = run.pointsAt(resumed ? 1009 : 0, 5);
  CHECK(run.stage(reopened).md5 == md5Of1009);
  CHECK(run.logged("to 3: "));
}

TEST_CASE("There is no proof without the middle point, or at power 0") {
  ProofRun run(1009);
  CHECK(run.prove(0).power == 0);
  ProofPoints points = run.pointsAt(0, 3);
  run.savePoints(points);
  removePath(run.pointFile(505));
  CHECK(run.stage(points).power == 0);
  CHECK(run.logged("will have no proof"));
  CHECK(!fs::exists(run.file));
}

TEST_CASE("A final residue that the points contradict is withheld") {
  ProofRun run(1009);
  run.residues.back() = Residue(1009, 9);
  CHECK_THROWS_AS(run.prove(GENERATE(1U, 3U)), RunError);
  CHECK(!fs::exists(run.file));
}

TEST_CASE("No single failed file operation costs the proof any power") {
  const std::vector<u8> expected = referenceProofPart(prpResidues(1009), 1009, 2, 64);
  for (u64 index = 0;; ++index) {
    CAPTURE(index);
    ProofRun run(1009);
    const FileFault fault(index);
    ProofPoints points = run.pointsAt(0, 2);
    run.savePoints(points);
    const auto twice = [](const auto& step) {
      try {
        step();
      } catch (const FileError&) {
        step();
      }
    };
    std::string md5;
    twice([&] { md5 = run.stage(points).md5; });
    twice([&] { run.publish(2, md5); });
    const bool struck = fault.struck();
    setFileHook({});
    REQUIRE(readProof(run.folder / "proof/1009-2.proof").body == expected);
    if (!struck) break;
  }
}

TEST_CASE("A disk that fills up trades power for room") {
  ProofRun run(1009);
  ProofPoints points = run.pointsAt(0, 5);
  setFileHook([&](std::string_view operation, const fs::path&) {
    const bool full = operation == "write" && listFolder(run.folder / "points").size() > 10;
    return full ? make_error_code(std::errc::no_space_on_device) : std::error_code();
  });
  run.savePoints(points);
  setFileHook({});
  CHECK(run.logged("No space left"));
  CHECK(run.stage(points).md5 == md5Of1009);
}

TEST_CASE("A proof is published into a folder on another disk") {
  ProofRun run(1009);
  run.prove(3);
  setFileHook([&](std::string_view operation, const fs::path& path) {
    return operation == "rename" && path == run.file ? make_error_code(std::errc::cross_device_link)
                                                     : std::error_code();
  });
  run.publish(3);
  setFileHook({});
  CHECK(md5Of({readFile(run.folder / "proof/1009-3.proof", 561)}) == md5Of1009);
  CHECK(!fs::exists(run.file));
}

TEST_CASE("Another program's points are adopted up to its save, and left as they are") {
  ProofRun run(1009);
  const fs::path theirs = run.folder / "theirs";
  createFolders(theirs);
  for (const u32 point : proofIterations(1009, 3)) {
    replaceFile(theirs / std::to_string(point), {checkedWordsOf(run.residues[point <= 600 ? point : 1])});
  }
  adoptProofPoints(run.owner, theirs, run.folder / "points", 1009, 600);
  CHECK(listFolder(run.folder / "points").size() == 4);
  ProofPoints points = run.pointsAt(600, 4);
  run.savePoints(points, 600);
  CHECK(run.stage(points).md5 == md5Of1009);
  points.save(505, run.residues[1]);
  CHECK(readFile(theirs / "505", 1000) == checkedWordsOf(run.residues[505]));
}

TEST_CASE("Powers by windows agree with GMP") {
  ProofRun run(127);
  ProofArithmetic arithmetic(run.engine, run.log);
  const Residue base = Residue::random(127, 1);
  constexpr auto target = ProofArithmetic::firstFreeRegister;
  for (u64 low = 0; low < 70; ++low) {
    for (const u64 power : {low, ~low, low << 57, Residue::random(127, low).res64()}) {
      arithmetic.write(target, base);
      arithmetic.raise(target, power);
      REQUIRE(arithmetic.read(target) == residuePower(base, power));
    }
  }
}

// The stop callback, which is asked throughout, is the moment for a fault or a stop.
TEST_CASE("A fault or a stop at any moment of building ends in the same proof") {
  ProofRun run(1009);
  ProofPoints points = run.pointsAt(0, 3);
  run.savePoints(points);
  u32 calls = 0;
  for (u32 moment = 1; moment == 1 || moment <= calls; ++moment) {
    CAPTURE(moment);
    for (const Fault::Kind kind :
         {Fault::Kind::flip, Fault::Kind::zero, Fault::Kind::nan, Fault::Kind::stall}) {
      calls = 0;
      run.bench.stopRequested = [&] {
        if (++calls == moment) run.engine->inject({kind, moment});
        return false;
      };
      REQUIRE(run.stage(points).md5 == md5Of1009);
    }
    removePath(run.file);
    calls = 0;
    run.bench.stopRequested = [&] { return ++calls == moment; };
    if (run.tryStage(points)) break;
    REQUIRE(!fs::exists(run.file));
    ++calls;
  }
  CHECK(calls > 10);
}

TEST_CASE("A device that keeps failing is not blamed on the points or the proof") {
  const Fault::Kind kind = GENERATE(Fault::Kind::flip, Fault::Kind::zero, Fault::Kind::nan);
  ProofRun run(1009);
  run.prove(3);
  ProofPoints points = run.pointsAt(1009, 3);
  u64 seed = 0;
  FaultyBackend faulty;
  faulty.afterOperation = [&](FaultyBackend::Operation, Engine& exact, Engine::Register) {
    exact.inject({kind, ++seed});
  };
  run.bench.backend = [&](EngineChoice, u32) -> Backend& { return faulty; };
  run.engine.release();
  CHECK_THROWS_AS(run.stage(points), RunError);
  CHECK(points.power() == 3);
  if (kind != Fault::Kind::zero) CHECK_THROWS_AS(run.verify(), RunError);
}

TEST_CASE("A proof with any one bit changed, or cut anywhere, is rejected") {
  ProofRun run(251);
  run.prove(3);
  const std::vector<u8> good = readFile(run.file, 1000);
  const auto accepted = [&](Bytes bytes) {
    try {
      return run.verify(bytes);
    } catch (const InputError&) {
      return false;
    }
  };
  REQUIRE(accepted(good));
  for (size_t bit = 0; bit < 8 * good.size(); ++bit) {
    CAPTURE(bit);
    std::vector<u8> changed = good;
    changed[bit / 8] ^= 1 << bit % 8;
    REQUIRE(!accepted(changed));
  }
  for (size_t length = 0; length < good.size(); ++length)
    CHECK_THROWS_AS(run.verify(Bytes(good).first(length)), InputError);
  CHECK_THROWS_AS(run.verify(joined({good, asBytes("\n")})), InputError);
}

TEST_CASE("Middles that erase the claim are rejected") {
  constexpr u32 exponent = 83;
  const mpz_class factor = 167;
  ProofRun run(exponent);
  const auto forged = [&](const Residue& claim, std::initializer_list<Bytes> middles) {
    const ProofHeader header = {.exponent = exponent, .power = static_cast<u32>(middles.size())};
    return run.verify(joined({asBytes(header.text()), claim.bytes(), joined(middles)}));
  };
  const Residue prime(exponent, 9);
  const Residue cofactor(exponent, mersenneNumber(exponent) / factor);

  SECTION("zero") {
    CHECK(!forged(prime, {Residue(exponent, 0).bytes(), Residue(exponent, 0).bytes()}));
    CHECK(run.logged("is zero"));
  }
  SECTION("the modulus") {
    CHECK(!forged(prime, {Residue(exponent + 1, mersenneNumber(exponent)).bytes()}));
    CHECK(run.logged("not reduced"));
  }
  SECTION("a product of zero") {
    CHECK(!forged(prime, {Residue(exponent, factor).bytes(), cofactor.bytes()}));
    CHECK(run.logged("shares a factor"));
  }
  SECTION("right only modulo a small factor") {
    Residue middle = cofactor;
    while ((middle.value() - run.residues[42].value()) % factor != 0) middle = middle + cofactor;
    CHECK(!forged(run.residues.back() + Residue(exponent, factor), {middle.bytes()}));
    CHECK(run.logged("shares a factor"));
  }
}

TEST_CASE("Prime95's chained proofs and short hashes are verified") {
  const u32 parts = GENERATE(1, 2, 3, 4);
  const u32 hashBits = GENERATE(32, 64);
  ProofRun run(127);
  std::vector<u8> file = joined({asBytes(
      fmt::format("PRP PROOF\nVERSION=2\nHASHSIZE={}\nPOWER=2x{}\nNUMBER=M127\n", hashBits, parts))});
  const size_t headerBytes = file.size();
  for (u32 start = 127 % parts; start < 127; start += 127 / parts) {
    file =
        joined({file, referenceProofPart(std::span(run.residues).subspan(start), 127 / parts, 2, hashBits)});
  }
  CHECK(run.verify(file));
  CHECK(run.logged("M127 is a probable prime"));
  for (size_t offset = headerBytes; offset < file.size(); offset += Residue::byteCount(127)) {
    std::vector<u8> changed = file;
    changed[offset] ^= 1;
    CHECK(!run.verify(changed));
  }
}

TEST_CASE("The proof of a cofactor names its factors") {
  ProofRun run(83);
  ProofPoints points = run.pointsAt(0, 2);
  run.savePoints(points);
  REQUIRE(run.tryStage(points, {167}));
  CHECK(readTextFile(run.file, 1000).find("NUMBER=M83/167\n") != std::string::npos);
  CHECK(run.verify());
  CHECK(run.logged("the cofactor of M83 is a probable prime"));

  REQUIRE(run.tryStage(points, {499}));
  CHECK_THROWS_AS(run.verify(), InputError);
}

TEST_CASE("A malformed proof is refused with its cause") {
  const auto refusal = [](std::string_view header) -> std::string {
    try {
      parseProof(joined({asBytes(header)}));
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  for (const auto& [header, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "'PRP PROOF'"},
           {"PRP PROOF\r\nVERSION=2\r\n", "line end (LF)"},
           {"PRP PROOF\nVERSION=1\n", "version is 1"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=8\n", "hash size is 8"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=0\n", "power is 0"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=99999999999\n", "a number within range"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=3\nBASE=5\n", "base is 5"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=3\nNUMBER=F12\n", "'NUMBER=M'"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=3\nNUMBER=M1011\n", "not prime"},
           {"PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=3\nNUMBER=M1009\n", "calls for 561"}}) {
    const std::string message = refusal(header);
    CAPTURE(message);
    CHECK(message.find(cause) != std::string::npos);
  }
}

}  // namespace
}  // namespace gpuowl
