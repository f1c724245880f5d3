// What the program owes a scheduler, and the user of a computer that it shares.
#include "base/version.h"
#include "cli/options.h"
#include "opencl/device.h"
#include "support/catch.h"
#include "support/foreign_saves.h"
#include "support/program.h"
#include "support/work_folder.h"

namespace gpuowl {

using Catch::Contains;

TEST_CASE("the log opens with the version, commit, command line, device and transform") {
  const WorkFolder folder;
  REQUIRE(runProgram(folder.path(), {"11213", "-iters", "1", "-transform", "fp64", "-cpu", "a b"}).exitCode ==
          0);
  const std::string log = folder.read("gpuowl.log");
  CHECK_THAT(log.substr(0, log.find('\n')),
             Catch::EndsWith(fmt::format(
                 R"(gpuowl {}, commit {}, command line: 11213 -iters 1 -transform fp64 -cpu "a b")",
                 programVersion(), programCommit())));
  CHECK_THAT(log, Contains(defaultDevice().description()) && Contains("11213 FFT") && Contains("fp64"));
}

TEST_CASE("-exit75 tells a stop with work left from the end") {
  const WorkFolder folder;
  const auto exitCode = [&](const std::vector<std::string>& arguments) {
    return runProgram(folder.path(), arguments).exitCode;
  };
  CHECK(exitCode({"1009", "-iters", "10"}) == 0);
  CHECK(exitCode({"1009", "-iters", "10", "-exit75"}) == 75);
  CHECK(exitCode({"1009", "-iters", "10", "-exit75", "-expect", "0000000000000000"}) == 1);
  CHECK(exitCode({"1009", "-iters", "1000", "-exit75"}) == 0);

  folder.write("worktodo.txt", "DoubleCheck=1013\n");
  folder.write("pause.txt", "");
  RunningProgram program(folder.path(), {"-exit75"});
  REQUIRE(program.waitForOutput("is paused"));
  program.stop();
  CHECK(program.wait().exitCode == 75);
  std::filesystem::remove(folder / "pause.txt");
  CHECK(exitCode({"-iters", "2000", "-exit75"}) == 0);
  CHECK(folder.results().size() == 2);
}

TEST_CASE("-claimtime and -throttle take only values that work") {
  CHECK(readOptions({"-claimtime", "30"}).queue.locks.lease == std::chrono::seconds(30));
  CHECK_THROWS_WITH(readOptions({"-claimtime", "29"}), Contains("-claimtime"));
  CHECK(readOptions({"-throttle", "50"}).busyPercent == 50);
  CHECK(readOptions({"-throttle", "50%"}).busyPercent == 50);
  for (const char* const value : {"0", "101", "-5", "half"})
    CHECK_THROWS_WITH(readOptions({"-throttle", value}), Contains("-throttle"));
}

TEST_CASE("a throttled device gives the right residue") {
  const WorkFolder folder;
  REQUIRE(runProgram(folder.path(), {"11213", "-throttle", "90"}).exitCode == 0);
  CHECK(folder.results().at(0).at("status") == "P");
}

TEST_CASE("without a GPU, years of work are refused unless the CPU is chosen") {
  if (defaultDevice().isGpu) SKIP("this machine has a GPU");
  const WorkFolder folder;
  folder.write("worktodo.txt", "PRP=1,2,332192831,-1\nFactor=147000053,89,90\nDoubleCheck=1009\n");
  const ProgramResult result = runProgram(folder.path(), {});
  CHECK(result.exitCode == 2);
  CHECK(countOf(result.output, "no GPU was found, and the CPU would take about") == 2);
  CHECK(folder.read("worktodo.txt") == "PRP=1,2,332192831,-1\nFactor=147000053,89,90\n");

  RunningProgram chosen(folder.path(), {"-tf", "147000053,73,90", "-savetime", "0.01", "-device",
                                        std::to_string(defaultDevice().index)});
  while (chosen.running() && !folder.has("147000053/tf-73-90-000001.ckpt"))
    sleepFor(std::chrono::milliseconds(20));
  chosen.stop();
  CHECK(chosen.wait().exitCode == 0);
}

TEST_CASE("a PRP test says how much disk its proof takes") {
  const WorkFolder folder;
  // 255 points of 1252 bytes.
  CHECK_THAT(runProgram(folder.path(), {"-prp", "9973", "-proof", "8", "-iters", "1"}).output,
             Contains("at power 8 will take 0.3 MB of disk"));
  CHECK_THAT(runProgram(folder.path(), {"-prp", "9967", "-proof", "0", "-iters", "1"}).output,
             !Contains("of disk"));
}

TEST_CASE("-status shows the queue, its time, and other programs' saves") {
  const WorkFolder folder;
  folder.write("worktodo.txt", "DoubleCheck=9973\nDoubleCheck=19937\nFactor=147000053,73,74\n");
  folder.write("c1009", asText(cudaLucasSave(Residue(1009, 194), 2, 0)));
  folder.write("ll-1013/1013-000000002.ll", "not a save");
  const auto status = [&] { return runProgram(folder.path(), {"-status"}).output; };
  CHECK_THAT(status(), Contains("LL 19937: queued\n") && Contains("in all: 3 jobs, whose time is unknown") &&
                           Contains("LL 1009: importable; CUDALucas's save 'c1009' at iteration 2\n") &&
                           Contains("LL 1013: not importable; "));

  // The newest save sets the pace.
  for (const char* const exponent : {"1009", "9973"})
    REQUIRE(runProgram(folder.path(), {exponent, "-iters", "1000"}).exitCode == 0);
  CHECK_THAT(status(), Contains("LL 19937: queued, about 0d") && !Contains("LL 1009: importable") &&
                           !Contains("LL 9973: queued") && Contains("in all: 4 jobs, 0d") &&
                           Contains("not counting 1 whose time is unknown"));

  const auto entries = nlohmann::json::parse(runProgram(folder.path(), {"-status", "json"}).output);
  REQUIRE(entries.at(2).at("name") == "LL 19937");
  // Twice the iterations, each somewhat more than twice as long.
  const double whole = entries[1].at("us-per-iteration").get<double>() * 9971e-6;
  CHECK(entries[2].at("seconds-left").get<double>() / whole == Approx(4.3).epsilon(0.02));
}

}  // namespace gpuowl
