// Whole jobs: their results, checkpoints and failures.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/files.h"
#include "jobs/rig.h"
#include "jobs/tf/brute_force.h"
#include "jobs/tf/tf_kind.h"
#include "support/catch.h"
#include "support/file_fault.h"
#include "support/program.h"
#include "work/text.h"

namespace gpuowl {
namespace {

using Factors = std::vector<mpz_class>;

struct FactorOutcome {
  FactorJob covered;
  Factors factors{};
};

struct SearchRig : Rig {
  SearchRig() : Rig(nullptr) { settings.of<FactorSettings>().wholeRange = true; }

  std::optional<FactorOutcome> run(FactorJob search) {
    job = factoringJob(search);
    const std::optional<Answer> answer = Rig::run();
    if (!answer) return std::nullopt;
    const auto number = [&](const char* key) { return toNumber<u32>((*answer)[key]).value(); };
    FactorOutcome outcome = {{number("exponent"), number("bitlo"), number("bithi")}};
    std::string list = (*answer)["factors"];
    std::erase_if(list,
                  [](char character) { return character == '[' || character == ']' || character == '"'; });
    if (!list.empty()) REQUIRE(parseField(list, outcome.factors));
    return outcome;
  }

  // Stops the next run when it has asked `count` times.
  void stopAfter(u64 count) {
    stopRequested = [count]() mutable {
      if (count > 0) --count;
      return count == 0;
    };
  }
};

// 2^113-1 is 3391 * 23279 * 65993 * 1868569 * 1066818132868207.
constexpr FactorJob fourFactors{113, 11, 21};
const Factors theFourFactors{3391, 23279, 65993, 1868569};

void checkAgainstBruteForce(const FactorJob& job) {
  INFO(job.exponent << "," << job.lowBits << "," << job.highBits);
  const FactorOutcome outcome = SearchRig().run(job).value();
  CHECK(outcome.covered == job);
  Factors inRange = outcome.factors;
  std::erase_if(inRange, [&](const mpz_class& factor) { return factor >> job.lowBits == 0; });
  CHECK(inRange == bruteForceFactors(job));
}

void checkSeededRanges(u32 bitsOfK) {
  std::mt19937_64 random(bitsOfK);
  for (u32 count = 0; count < 200; ++count) {
    const u32 exponentBits = 4 + random() % 29;
    const u32 high = exponentBits + 2 + random() % bitsOfK;
    checkAgainstBruteForce(
        {randomExponent(random, exponentBits), high - 1 - static_cast<u32>(random() % 5), high});
  }
}

// Runs the job in the program, killing it until it gets through. Returns the number of kills.
u32 checkUnderKills(const FactorJob& job, const Factors& expected, std::mt19937_64& random) {
  const TemporaryFolder folder;
  const std::string line = fmt::format("Factor={},{},{}\n", job.exponent, job.lowBits, job.highBits);
  INFO(line);
  replaceFile(folder / "worktodo.txt", {asBytes(line)});
  const std::vector<std::string> flags{"-wholerange", "-savetime", "0.01"};
  u32 kills = 0;
  for (; !exists(folder / "results.txt"); ++kills) {
    RunningProgram program(folder.path(), flags);
    if (!program.waitForOutput(" TF ")) break;  // Only the result was left to record.
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % (600 + 20 * kills)));
  }
  runProgram(folder.path(), flags);
  std::string factors;
  for (const mpz_class& factor : expected)
    factors += (factors.empty() ? "\"" : ",\"") + factor.get_str() + '"';
  const std::string results = readTextFile(folder / "results.txt", 10'000);
  INFO(results);
  CHECK(std::ranges::count(results, '\n') == 1);
  CHECK(results.find(expected.empty() ? "\"NF\"" : '[' + factors + ']') != std::string::npos);
  return kills;
}

}  // namespace

TEST_CASE("whole ranges of 200 exponents equal a brute-force search") { checkSeededRanges(14); }

TEST_CASE("and so do longer ranges", "[.slow]") { checkSeededRanges(21); }

// Only this edge has levels short enough for brute force; searcher_test.cpp covers the ends of the others.
TEST_CASE("and the levels on both sides of the first width's edge", "[.slow]") {
  // The first has a factor of 57 bits, the second one of 58.
  for (const u32 exponent : {4'294'966'651U, 4'294'966'237U}) checkAgainstBruteForce({exponent, 56, 58});
}

TEST_CASE("small factors are found, and 2^p-1 is not one") {
  for (const u32 exponent : {2, 3, 5, 7, 11, 13, 23}) checkAgainstBruteForce({exponent, 0, 95});
  CHECK(SearchRig().run({11, 0, 95}).value().factors == Factors{23, 89});
}

TEST_CASE("a search stops at the end of the level that holds a factor, and says so") {
  SearchRig rig;
  rig.settings.of<FactorSettings>().wholeRange = false;
  const FactorOutcome outcome = rig.run({113, 12, 60}).value();
  CHECK(outcome.covered == FactorJob{113, 12, 15});
  CHECK(outcome.factors == Factors{23279});
}

TEST_CASE("a composite factor is split, and its parts below the range do not end the search") {
  SearchRig rig;
  rig.settings.of<FactorSettings>().wholeRange = false;
  const FactorOutcome outcome = rig.run({113, 26, 28}).value();
  CHECK(outcome.covered == FactorJob{113, 26, 28});
  CHECK(outcome.factors == Factors{3391, 23279, 65993});
}

TEST_CASE("bad ranges are refused by name") {
  CHECK_THROWS_WITH(requireRunnable(FactorJob{1001, 1, 20}),
                    "the exponent 1001 is not prime, and trial factoring needs a prime one");
  CHECK_THROWS_WITH(requireRunnable(FactorJob{1009, 20, 20}),
                    "the range 2^20 to 2^20 is empty: its low end must be below its high end");
  CHECK_THROWS_WITH(requireRunnable(FactorJob{1009, 20, 96}),
                    "the range ends at 2^96, past the limit of 2^95");
}

TEST_CASE("a stopped search shows its progress, resumes, and keeps its outcome until retired") {
  SearchRig rig;
  std::optional<FactorOutcome> outcome;
  double fraction = 0;
  while (!outcome) {
    rig.stopAfter(4);
    outcome = rig.run(fourFactors);
    const SavedJob summary = rig.saved().at(0);
    CHECK(summary.finished == outcome.has_value());
    CHECK_FALSE(summary.running);
    CHECK(summary.progress.fraction >= std::exchange(fraction, summary.progress.fraction));
  }
  CHECK(fraction == 1);
  CHECK(outcome->factors == theFourFactors);
  const std::string findings = rig.Rig::run().value().result.findings;
  rig.settings.compilerOptions = "-Dkernel=!";
  CHECK(rig.finish().result.findings == findings);
  CHECK(listFolder(rig.folder.path()).empty());
}

TEST_CASE("kills at random moments lose no factor") {
  std::mt19937_64 random(3);
  checkUnderKills({191, 8, 34}, {383, mpz_class("7068569257")}, random);
}

TEST_CASE("nor do 200 of them, on seeded exponents", "[.slow]") {
  std::mt19937_64 random(4);
  for (u32 kills = 0; kills < 200;) {
    const FactorJob job{randomExponent(random, 12), 12, 38};
    const Factors expected = SearchRig().run(job).value().factors;
    kills += checkUnderKills(job, expected, random);
  }
}

TEST_CASE("a disk that fails from any operation on loses no factor") {
  constexpr FactorJob twoFactors{11, 4, 7};
  const Factors theTwoFactors{23, 89};
  for (u64 operation = 0;; ++operation) {
    SearchRig rig;
    {
      const FileFault fault(operation, 1000);
      try {
        const Factors found = rig.run(twoFactors).value().factors;
        CHECK(found == theTwoFactors);
      } catch (const FileError&) {
        REQUIRE(fault.struck());
      }
      if (!fault.struck()) break;
    }
    CHECK(rig.run(twoFactors).value().factors == theTwoFactors);
  }
}

TEST_CASE("a damaged checkpoint gives way to the one before, and without a good one stops the search") {
  SearchRig rig;
  rig.stopAfter(12);
  REQUIRE_FALSE(rig.run(fourFactors));
  rig.stopAfter(1000);
  const std::vector<std::filesystem::path> files = listFolder(rig.testFolder());
  REQUIRE(files.size() > 1);
  std::string text = readTextFile(files.back(), 1000);

  SECTION("one") {
    replaceFile(files.back(), {asBytes(text.replace(text.find("3391"), 4, "3393"))});
    CHECK(rig.run(fourFactors).value().factors == theFourFactors);
    CHECK(exists(std::filesystem::path(files.back()) += ".damaged"));
  }
  SECTION("all") {
    for (const std::filesystem::path& file : files) replaceFile(file, {asBytes(text).first(40)});
    CHECK_THROWS_AS(rig.run(fourFactors), RunError);
    CHECK_THROWS_AS(rig.run(fourFactors), RunError);
  }
  SECTION("a newer format") {
    replaceFile(files.back(), {asBytes(text.replace(text.find("=2"), 2, "=3"))});
    CHECK_THROWS_AS(rig.run(fourFactors), InputError);
    CHECK(readTextFile(files.back(), 1000) == text);
  }
}

TEST_CASE("a device that miscomputes stops the search without a result") {
  SearchRig rig;
  rig.settings.compilerOptions = GENERATE("-DINJECT_LOST_SURVIVOR", "-DINJECT_WRONG_REMAINDER");
  CHECK_THROWS_AS(rig.run({147'000'053, 50, 51}), DeviceFailure);
  CHECK(rig.saved().empty());
}

}  // namespace gpuowl
