#include "support/program.h"

#include <map>
#include <random>
#include <regex>
#include <thread>

#include "support/catch.h"
#include "support/work_folder.h"

namespace gpuowl {

namespace {

bool matches(const std::string& text, const std::string& pattern) {
  return std::regex_search(text, std::regex(pattern));
}

// Two processes of two workers each on 50 exponents, killed at random until the queue is empty.
void killCampaign(u64 seed, bool pooled) {
  const WorkFolder folder;
  std::map<u32, size_t> counts;
  std::string lines[2];
  for (u32 exponent = 3000; counts.size() < 50; ++exponent) {
    if (!isPrime(exponent)) continue;
    counts[exponent] = 0;
    lines[counts.size() > 25 ? 1 : 0] += fmt::format("DoubleCheck={:032},{}\n", exponent, exponent);
  }
  folder.write("worktodo.txt", lines[0]);
  folder.write("worktodo.add", lines[1]);
  std::vector<std::string> arguments = {"-workers", "2", "-savetime", "0.01"};
  if (pooled) arguments.insert(arguments.end(), {"-pool", "."});

  std::mt19937_64 random(seed);
  std::optional<RunningProgram> programs[2];
  size_t kills = 0;
  while (!folder.read("worktodo.txt").empty()) {
    std::optional<RunningProgram>& program = programs[random() % 2];
    if (program && program->running()) ++kills;
    const size_t logged = folder.read("gpuowl.log").size();
    program.emplace(folder.path(), arguments);
    // However slow the machine, some process gets under way before the next kill.
    while (program->running() && folder.read("gpuowl.log").size() == logged) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 60'000));
    REQUIRE(kills < 2000);
  }
  for (std::optional<RunningProgram>& program : programs) program.reset();
  const ProgramResult last = runProgram(folder.path(), arguments);
  CAPTURE(seed, pooled, kills, last.output);
  CHECK(last.exitCode == 0);
  CHECK(kills > 0);

  for (const nlohmann::json& result : folder.results()) {
    const u32 exponent = result.at("exponent");
    ++counts.at(exponent);
    CHECK(result.at("res64") == trueLucasLehmerRes64(exponent));
    CHECK(result.at("aid") == fmt::format("{:032}", exponent));
  }
  for (const auto& [exponent, count] : counts)
    CHECK(fmt::format("{}: {}", exponent, count) == fmt::format("{}: 1", exponent));
  CHECK(runProgram(folder.path(), {"-status", "json"}).output == "[]\n");
}

}  // namespace

TEST_CASE("a test ends with its verdict") {
  const WorkFolder folder;
  const ProgramResult prime = runProgram(folder.path(), {"4423"});
  CHECK(prime.exitCode == 0);
  CHECK(matches(prime.output,
                R"(\nM\( 4423 \)P, 0x0{16}, offset = [1-9]\d*, n = 0, gpuowl v\S+independent\n$)"));
  CHECK(folder.read("gpuowl.log") == prime.output);

  const std::vector<std::string> composite = {"-ll", "1009", "-shift", "123", "-expect"};
  for (const int exitCode : {0, 1}) {
    std::vector<std::string> arguments = composite;
    arguments.emplace_back(exitCode == 0 ? "5c0842eaa6df00c6" : "5c0842eaa6df00c7");
    const ProgramResult result = runProgram(folder.path(), arguments);
    CHECK(result.exitCode == exitCode);
    CHECK(countOf(result.output, "M( 1009 )C, 0x5c0842eaa6df00c6, offset = 566") == 1);
  }
  CHECK(folder.results().size() == 3);
}

TEST_CASE("bad input exits with 2, names its cause and leaves no file") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"abc"}, "whole number, in digits only, not 'abc'"},
      {{"-5"}, "not '-5'"},
      {{"1e8"}, "not '1e8'"},
      {{""}, "not ''"},
      {{"1"}, "not prime"},
      {{"77002953"}, "77002953 is not prime"},
      {{"2000000011"}, "past the limit"},
      {{"4294967423"}, "past the limit"},
      {{"77002949", "-fft", "2M"}, "too small"},
      {{"44497", "-fft", "4M"}, "too large"},
      {{"44497", "-fft", "big"}, "not an FFT length"},
      {{"44497", "-device", "99"}, "no device 99"},
      {{"44497", "-dir", "missing"}, "'missing'"},
      {{"-tf", "1063,50,96"}, "95"},
      {{"-import", "missing"}, "'missing'"},
      {{"-verify", "missing"}, "'missing'"},
  };
  const WorkFolder folder;
  for (const auto& [arguments, cause] : cases) {
    const ProgramResult result = runProgram(folder.path(), arguments);
    INFO(cause + " in: " + result.output);
    CHECK(result.exitCode == 2);
    CHECK(countOf(result.output, cause) != 0);
    CHECK(std::filesystem::is_empty(folder.path()));
  }
}

TEST_CASE("without work, the program says where it looked") {
  const WorkFolder folder;
  const ProgramResult result = runProgram(folder.path(), {});
  CHECK(result.exitCode == 2);
  CHECK(matches(result.output, R"([/\\]worktodo\.txt' does not exist.*DoubleCheck=)"));
}

TEST_CASE("the help lists the devices") {
  const WorkFolder folder;
  const ProgramResult result = runProgram(folder.path(), {"--help"});
  CHECK(result.exitCode == 0);
  CHECK(matches(result.output, R"(\n  -logstep N +log[\s\S]*OpenCL devices:\n  0  \S)"));
}

TEST_CASE("paths with spaces and any user name come through intact") {
  const WorkFolder folder;
  const std::string user = "\"Zoë\" \\n\n\t'{}' %s";
  folder.write("a b/worktodo.txt", "DoubleCheck=1009");
  CHECK(runProgram(folder.path(), {"-dir", "a b", "-results", "c d.txt", "-user", user}).exitCode == 0);
  CHECK(folder.results("a b/c d.txt").at(0).at("user") == user);
}

TEST_CASE("-status shows a test that -iters has stopped") {
  const WorkFolder folder;
  folder.write("worktodo.txt", "DoubleCheck=9973\n");
  CHECK(runProgram(folder.path(), {"-iters", "1000", "-workers", "2", "-inject", "zero@500"}).exitCode == 0);
  CHECK(
      matches(runProgram(folder.path(), {"-status"}).output,
              R"(^LL 9973: stopped, 10\.03% ETA 0d 00:00; iteration 1000 of 9971, [\d.]+ us/it, errors 1;)"));
  const auto status = nlohmann::json::parse(runProgram(folder.path(), {"-status", "json"}).output).at(0);
  CHECK(status.at("exponent") == 9973);
  CHECK(status.at("iteration") == 1000);
  CHECK(status.at("us-per-iteration") > 0);
  CHECK(status.at("errors").at("Stuck") == 1);
}

// The patterns are the rules by which AutoPrimeNet reads the log.
TEST_CASE("a running test shows its progress, keeps its exponent, and stops cleanly") {
  const WorkFolder folder;
  folder.write("worktodo.txt", "DoubleCheck=110503\n");
  RunningProgram program(folder.path(), {"-logstep", "1000", "-workers", "2"});
  REQUIRE(program.waitForOutput(" LL 1000 "));
  const ProgramResult second = runProgram(folder.path(), {"110503"});
  CHECK(second.exitCode == 1);
  CHECK(countOf(second.output, "another process") == 1);

  folder.write("worktodo.add.new", "DoubleCheck=127\n");
  std::filesystem::rename(folder / "worktodo.add.new", folder / "worktodo.add");
  REQUIRE(program.waitForOutput("] M( 127 )P"));
  program.stop();
  CHECK(program.wait().exitCode == 0);
  const std::string log = folder.read("gpuowl.log");
  CHECK(matches(log, R"(\[device \d\] 110503 LL +1000 .* \d+ us/it)"));
  CHECK(matches(log, R"( 110503 FFT: [\d.]+[KM]\b)"));
  CHECK(folder.read("worktodo.txt") == "DoubleCheck=110503\n");
}

TEST_CASE("a first-time test waits for the self-test, and a device that fails it gets none") {
  const WorkFolder folder;
  folder.write("worktodo.txt", "Test=10007\n");
  const ProgramResult result = runProgram(folder.path(), {"-cl", "-Dkernel=!"});
  CHECK(result.exitCode == 1);
  CHECK(countOf(result.output, "failed the self-test") == 1);
  CHECK(folder.results().empty());
}

TEST_CASE("the self-test runs by itself only once", "[.slow]") {
  const WorkFolder folder;
  folder.write("worktodo.txt", "Test=10007\n");
  const RunningProgram::Environment freshUser = {{"XDG_CACHE_HOME", (folder / "cache").string()}};
  CHECK(countOf(runProgram(folder.path(), {}, freshUser).output, "running the quick one") == 1);
  folder.write("worktodo.txt", "Test=10009\n");
  CHECK(countOf(runProgram(folder.path(), {}, freshUser).output, "self-test") == 0);
  CHECK(folder.results().size() == 2);
}

TEST_CASE("workers and processes killed at random give each result exactly once") { killCampaign(1, false); }

TEST_CASE("so they do in many campaigns, and in a pool", "[.slow]") {
  for (u64 seed = 2; seed < 12; ++seed) killCampaign(seed, seed % 2 == 0);
}

}  // namespace gpuowl
