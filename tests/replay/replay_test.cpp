#include "replay/kept_test.h"
#include "run/evidence.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/work_folder.h"

namespace gpuowl {

namespace {

namespace fs = std::filesystem;

// Below 10000, GMP does the arithmetic, and no kernel is compiled.
struct Kept {
  Kept(const std::string& kind, u32 exponent, u32 step, const std::vector<std::string>& more = {})
      : path(fmt::format("kept/{}-{}-shift7", exponent, kind)) {
    std::vector<std::string> arguments = {"-" + kind,  std::to_string(exponent), "-shift", "7",
                                          "-savestep", std::to_string(step)};
    arguments.insert(arguments.end(), more.begin(), more.end());
    REQUIRE(runProgram(folder.path(), arguments).exitCode == 0);
  }

  fs::path file(u32 iteration) const { return folder / path / fmt::format("{:010}.ckpt", iteration); }

  // With right checksums.
  void rewrite(const fs::path& name, const std::function<void(Checkpoint&)>& change) const {
    Checkpoint checkpoint = readLooseCheckpoint(name).value();
    change(checkpoint);
    folder.write(name, asText(checkpointBytes(checkpoint)));
  }
  void flipBit(u32 iteration) const {
    rewrite(file(iteration), [](Checkpoint& checkpoint) {
      const Residue& old = *checkpoint.current.residue;
      checkpoint.current.residue =
          std::make_shared<const Residue>(old.exponent(), old.value() ^ (mpz_class(1) << 1000));
    });
  }

  std::vector<std::string> command(std::vector<std::string> flags) const {
    flags.insert(flags.end(), {"-replay", path.string()});
    return flags;
  }
  // Checks the exit code, and gives the output.
  std::string replay(int exitCode, const std::vector<std::string>& flags = {}) const {
    const ProgramResult result = runProgram(folder.path(), command(flags));
    INFO(result.output);
    CHECK(result.exitCode == exitCode);
    CHECK(countOf(result.output, "all match") == (exitCode == 0 ? 1 : 0));
    return result.output;
  }

  WorkFolder folder;
  fs::path path;
};

using Catch::Contains;

}  // namespace

TEST_CASE("A prime in ten stretches replays on three workers, at other shifts") {
  const Kept kept("ll", 4423, 450);
  const std::string output = kept.replay(0, {"-workers", "3"});
  CHECK_THAT(output, Catch::EndsWith("Stretches: 10, all match from the starting value on: 2^4423-1 is "
                                     "prime, res64 0000000000000000\n"));
  CHECK_THAT(output, Catch::EndsWith(kept.folder.read("replay/4423-ll/report.txt")));
  const auto results = kept.folder.results("replay/4423-ll/results.txt");
  CHECK(results.size() == 10);
  for (const nlohmann::json& result : results) CHECK(result.at("start-shift") != 7);
  CHECK(kept.folder.results().size() == 1);

  CHECK_THAT(kept.replay(0), !Contains("starts at"));
}

TEST_CASE("A composite, a PRP test and a cofactor replay to their own verdicts") {
  CHECK_THAT(Kept("ll", 1009, 300).replay(0),
             Contains("4, all match") && Contains("is composite, res64 5c0842eaa6df00c6"));
  CHECK_THAT(Kept("prp", 1009, 333).replay(0), Contains("is composite, res64 17e68fd77e2cee81"));
  CHECK_THAT(Kept("prp", 1279, 1279).replay(0), Contains("1, all match") && Contains("is a probable prime"));

  const WorkFolder folder;
  folder.write("worktodo.txt", "PRP=N/A,1,2,1063,-1,99,0,3,5,\"1485761479\"\n");
  REQUIRE(runProgram(folder.path(), {"-savestep", "500"}).exitCode == 0);
  CHECK_THAT(
      runProgram(folder.path(), {"-replay", fs::directory_iterator(folder / "kept")->path().string()}).output,
      Contains("all match") && Contains("the cofactor of 2^1063-1 is a probable prime"));
}

TEST_CASE("One changed bit names the stretches on both sides, until the file is put right") {
  const std::string kind = GENERATE("ll", "prp");
  const Kept kept(kind, 2203, 500);
  kept.flipBit(1000);
  const std::string output = kept.replay(1, {"-workers", "2"});
  CHECK_THAT(output, Contains("stretch 2, iterations 500 to 1000: MISMATCH: two runs agree") &&
                         Contains("stretch 3, iterations 1000 to 1500: MISMATCH") &&
                         Contains("3 match, 2 differ") &&
                         Contains("0000001000.ckpt' holds another residue than evidence.json"));
  kept.flipBit(1000);
  CHECK(countOf(kept.replay(0), "starts at") == 1);
}

TEST_CASE("A last residue or a verdict that was made up does not pass") {
  const Kept kept("ll", 1009, 300);
  fs::remove(kept.folder / kept.path / evidenceName);
  kept.rewrite(kept.file(1007), [](Checkpoint& checkpoint) { checkpoint.record.prime = true; });
  CHECK_THAT(kept.replay(1), Contains("a verdict that its residue does not bear out"));
  kept.rewrite(kept.file(1007), [](Checkpoint& checkpoint) {
    checkpoint.current.residue = std::make_shared<const Residue>(1009, 0);
  });
  CHECK_THAT(kept.replay(1),
             Contains("stretch 4, iterations 900 to 1007: MISMATCH") && !Contains("is prime"));
}

TEST_CASE("A missing or damaged checkpoint is named, with or without the evidence") {
  const Kept kept("ll", 1009, 200);
  if (GENERATE(false, true)) fs::remove(kept.folder / kept.path / evidenceName);
  SECTION("in the middle") {
    fs::remove(kept.file(400));
    CHECK_THAT(
        kept.replay(3),
        Contains("stretches 2 to 3, iterations 200 to 600: MISSING the checkpoint of iteration 400\n") &&
            Contains("6, of which 4 match, 0 differ, 2 are missing"));
  }
  SECTION("at both ends") {
    for (const u32 iteration : {200, 1000, 1007}) fs::remove(kept.file(iteration));
    CHECK_THAT(kept.replay(3), Contains("stretches 1 to 2, iterations 0 to 400: MISSING") &&
                                   Contains("stretches 5 to 6, iterations 800 to 1007: MISSING the "
                                            "checkpoint of iteration 1000, and 1 more"));
  }
  SECTION("damaged") {
    fs::resize_file(kept.file(400), fs::file_size(kept.file(400)) - 1);
    CHECK_THAT(kept.replay(1),
               Contains("MISSING the checkpoint of iteration 400") && Contains("FAULT: cannot use"));
  }
}

TEST_CASE("A fault of the replay itself is not blamed on the test") {
  const Kept kept("ll", 1009, 600);
  kept.replay(0);
  std::string results;
  for (nlohmann::json result : kept.folder.results("replay/1009-ll/results.txt")) {
    if (result.at("from") == 0) result["to-sha3-256"] = std::string(64, '0');
    results += result.dump() + '\n';
  }
  kept.folder.write("replay/1009-ll/results.txt", results);
  CHECK_THAT(kept.replay(0), Contains("0 to 600: match in run 2"));
}

TEST_CASE("A stopped replay says so, and goes on in mid-stretch") {
  const std::string kind = GENERATE("ll", "prp");
  const Kept kept(kind, 1009, 400);
  CHECK_THAT(kept.replay(3, {"-iters", "150"}), Contains("3 are not done"));
  CHECK_THAT(kept.replay(75, {"-iters", "150", "-exit75"}), Contains("0 to 400 resumes at iteration 150"));
  CHECK_THAT(kept.replay(0, {"-exit75"}), Contains("0 to 400 resumes at iteration 300"));
}

TEST_CASE("Processes of a pool share the stretches, survive a kill, and end with one report") {
  const Kept kept("ll", 9689, 500);
  const std::vector<std::string> command = kept.command({"-pool", "."});
  RunningProgram killed(kept.folder.path(), command);
  REQUIRE(killed.waitForOutput("ends at"));
  killed.kill();
  killed.wait();
  RunningProgram first(kept.folder.path(), command);
  RunningProgram second(kept.folder.path(), command);
  for (const ProgramResult& result : {first.wait(), second.wait()}) {
    CHECK(result.exitCode == 0);
    CHECK_THAT(result.output, Contains("20, all match"));
  }
  CHECK(kept.folder.results("replay/9689-ll/results.txt").size() == 20);
}

TEST_CASE("A replay in each number type runs in that type") {
  const Kept kept("ll", 11213, 4000, {"-transform", "fp64"});
  CHECK(countOf(kept.replay(0, {"-transform", "integer"}), " integer, ") == 3);
  CHECK(countOf(kept.replay(0, {"-transform", "fp64"}), " fp64, ") == 3);
  const auto evidence = nlohmann::json::parse(kept.folder.read(kept.path / evidenceName));
  CHECK_THAT(evidence.at("runs").at(0).at("device"), Contains("driver"));
}

TEST_CASE("What cannot be replayed is refused") {
  const Kept kept("ll", 1009, 400);
  CHECK_THAT(kept.replay(2, {"-shift", "7"}), Contains("-shift is refused"));
  CHECK_THAT(kept.replay(2, {"-inject", "flip@5"}), Contains("-inject is refused"));
  CHECK_THAT(runProgram(kept.folder.path(), {"-replay", "kept"}).output,
             Contains("holds no kept checkpoint"));
  CHECK_THAT(runProgram(kept.folder.path(), {"-replay", "nowhere"}).output, Contains("not a folder"));
  fs::copy_file(Kept("prp", 1009, 500).file(500), kept.file(500));
  CHECK_THAT(kept.replay(2), Contains("are of different tests"));
  CHECK_FALSE(kept.folder.has("replay"));
}

TEST_CASE("The evidence has every run, the interim residues and each file's digest") {
  const Kept kept("ll", 1009, 400, {"-iters", "500"});
  REQUIRE(runProgram(kept.folder.path(), {"1009", "-noclean", "-user", "a \"b\""}).exitCode == 0);
  const auto evidence = nlohmann::json::parse(kept.folder.read(kept.path / evidenceName));
  REQUIRE(evidence.at("runs").size() == 2);
  CHECK(evidence["runs"][0].at("command-line") == "-ll 1009 -shift 7 -savestep 400 -iters 500");
  CHECK(evidence["runs"][1].at("command-line") == R"(1009 -noclean -user "a \"b\"")");
  CHECK(evidence["runs"][1].at("from-iteration") == 500);
  CHECK(evidence.at("result").at("res64") == trueLucasLehmerRes64(1009));

  const auto files = std::distance(fs::directory_iterator(kept.folder / kept.path), {});
  CHECK(std::ssize(evidence.at("checkpoints")) == files - 1);
  for (const nlohmann::json& entry : evidence["checkpoints"]) {
    Residue term(1009, 4);
    for (u32 step = 0; step < entry.at("iteration"); ++step) term = term * term - Residue(1009, 2);
    CHECK(entry.at("res64") == fmt::format("{:016x}", term.res64()));
    CHECK(entry.at("residue-sha3-256") == hexOf(sha3Of({term.bytes()})));
    CHECK(entry.at("sha3-256") ==
          hexOf(sha3Of({asBytes(kept.folder.read(kept.path / entry.at("file").get<std::string>()))})));
  }
}

}  // namespace gpuowl
