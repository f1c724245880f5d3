#include <future>
#include <regex>

#include "base/files.h"
#include "base/hash.h"
#include "jobs/ll/ll_kind.h"
#include "support/catch.h"
#include "support/file_fault.h"
#include "work/site.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// From some file operation on, all fail: to the files that is a kill.
void dieAtFileOperations(u64 stride) {
  bool struck = true;
  for (u64 index = 0; struck; index += stride) {
    Site site;
    site.job.choices.proofPower = 0;
    site.write("worktodo.txt", "DoubleCheck=" + someId + ",101\n");
    site.write("worktodo.add", "DoubleCheck=" + otherId + ",101\nPRP=1,2,107,-1\n");
    {
      const FileFault fault(index, ~u64{0});
      site.work();
      struck = fault.struck();
    }
    site.settings.reporter.user = "renamed";
    const Ending ending = site.work();
    CAPTURE(index, site.log.captured(), site.read("results.txt"));
    REQUIRE(ending == Ending::clean);
    std::string results;
    std::istringstream lines(site.read("results.txt"));
    for (std::string line; std::getline(lines, line);) {
      const nlohmann::json result = nlohmann::json::parse(line, nullptr, false);
      // What remains of a write that was cut short.
      if (result.is_discarded()) continue;
      results += fmt::format("{} {} {};", result.value("worktype", ""), result.value("status", ""),
                             result.value("aid", ""));
    }
    REQUIRE(results == fmt::format("LL C {};LL C {};PRP-3 P ;LL P ;", someId, otherId));
    REQUIRE(site.read("worktodo.txt").empty());
    REQUIRE(site.saved().empty());
  }
}

}  // namespace

TEST_CASE("a lock is broken only if its holder is dead") {
  const Site site;
  const auto canTake = [&](const std::string& holder, std::chrono::milliseconds age = {}) {
    site.leaveLock("file.lck", holder, age);
    const bool taken = FileLock::tryTake(site / "file", site.log) != nullptr;
    CHECK(listFolder(site.path()).size() == (taken ? 0 : 1));
    CHECK(site.read("file.lck") == (taken ? "" : holder));
    return taken;
  };
  const std::string machine = hostName() + ' ' + bootId();
  CHECK_FALSE(canTake("", std::chrono::hours(1000)));
  u32 living = 1;
  while (!processIsAlive(living)) ++living;
  CHECK_FALSE(canTake(fmt::format("{} {}\n", machine, living), pastTheLease));
  CHECK_FALSE(canTake("elsewhere boot 99\n", LockTerms().lease / 2));
  CHECK(canTake("elsewhere boot 99\n", pastTheLease));
  CHECK(canTake(machine + " 2000000000\n"));
  CHECK(canTake(hostName() + " earlier-boot 1\n"));
}

TEST_CASE("another program's lock that is put back after its end does not stay") {
  const Site site;
  site.leaveLock("file.lck", "elsewhere boot 99\n", pastTheLease);
  setFileHook([&](std::string_view operation, const fs::path& file) {
    if (operation == "rename" && file.filename() == "file.lck") site.leaveLock("file.lck", "", {});
    return std::error_code();
  });
  const bool taken = FileLock::tryTake(site / "file", site.log) != nullptr;
  setFileHook({});
  CHECK((!taken && site.has("file.lck")));
  CHECK(FileLock::tryTake(site / "file", site.log));
}

TEST_CASE("a takeover that fails is completed by the lock's next holder") {
  const Site site;
  site.leaveLock("file.lck", "elsewhere boot 99\n", pastTheLease);
  site.write("file.draft-00000001", "what the suspended holder is about to rename");
  setFileHook([&](std::string_view operation, const fs::path& file) {
    const bool fails = operation == "write" && file.filename() == "file.lck";
    return fails ? make_error_code(std::errc::io_error) : std::error_code();
  });
  CHECK_THROWS_AS(FileLock::tryTake(site / "file", site.log), FileError);
  setFileHook({});
  CHECK(filesMarked(site / "file", replacementMark).empty());
  u32 fences = 0;
  const LockTerms terms{.afterTakeover = [&](auto&, const auto&) { ++fences; }};
  CHECK(FileLock::tryTake(site / "file", site.log, terms)->takenOver());
  CHECK_FALSE(FileLock::tryTake(site / "file", site.log, terms)->takenOver());
  CHECK(fences == 1);
}

TEST_CASE("the draft names the holder of a lock that was taken over") {
  const Site site;
  site.leaveLock("file.lck", "elsewhere boot 99\n", pastTheLease);
  const auto lock = FileLock::tryTake(site / "file", site.log);
  const std::vector<fs::path> drafts = filesMarked(site / "file.lck", ".");
  REQUIRE(drafts.size() == 1);
  CHECK(site.read(drafts.front()) == site.read("file.lck") + ' ');
}

TEST_CASE("a lock names its holder, excludes others, and notices a takeover") {
  const Site site;
  auto lock = FileLock::tryTake(site / "file", site.log);
  CHECK(site.read("file.lck") == fmt::format("{} {} {}\n", hostName(), bootId(), processId()));
  CHECK_FALSE(FileLock::tryTake(site / "file", site.log));
  CHECK(lock->held());

  removePath(site / "file.lck");
  site.write("file.lck", "elsewhere boot 99\n");
  CHECK_FALSE(lock->held());
  lock.reset();
  CHECK(site.read("file.lck") == "elsewhere boot 99\n");
}

TEST_CASE("locks work on a file system without links") {
  const Site site;
  setFileHook([](std::string_view operation, const fs::path&) {
    return operation == "link" ? make_error_code(std::errc::operation_not_permitted) : std::error_code();
  });
  const auto lock = FileLock::tryTake(site / "file", site.log);
  setFileHook({});
  REQUIRE(lock);
  CHECK(lock->held());
}

TEST_CASE("another program's lock is waited for, until a stop") {
  Site site;
  site.write("worktodo.txt", "Test=127\n");
  const std::string name = GENERATE("worktodo.txt.lck", "results.txt.lck");
  const bool stopped = GENERATE(false, true);
  site.write(name, "");
  std::future<Ending> ending = std::async(std::launch::async, [&] { return site.work(); });
  CHECK(ending.wait_for(std::chrono::milliseconds(150)) == std::future_status::timeout);
  CHECK(site.results().empty());
  stopped ? site.stop.request_stop() : fs::remove(site / name);
  CHECK(ending.get() == Ending::clean);
  CHECK(site.results().size() == (stopped ? 0 : 1));
  CHECK(site.has(name) == stopped);
}

TEST_CASE("unusable lines are reported once, kept, and block nothing") {
  Site site;
  const std::string kept =
      "# note\r\nPplus1=1,2,1277,-1,1,2\r\nTest=1001\r\nCert=1,2,1013,-1,5\r\n"
      "PRP=1,2,1063,-1,\"7\"\r\nFactor=1063,70,60\r\nTest=x\r\n";
  site.write("worktodo.txt", kept + "test = 1009,70,0\r\nDoubleCheck=" + someId + ",127");
  CHECK(site.work() == Ending::refused);
  CHECK(site.read("worktodo.txt") == kept);
  CHECK(site.said("undone:") == 6);
  CHECK(site.said("more time than it is likely to save") == 1);
  CHECK(site.results().size() == 2);
  CHECK(site.work() == Ending::refused);
  CHECK(site.said("has no usable line") == 1);
}

// The keys are those without which AutoPrimeNet drops a result or fails on it.
TEST_CASE("results hold what AutoPrimeNet needs") {
  Site site;
  site.settings.reporter = {"a \"b\" \\ \n é 😀", "box 1"};
  site.job.choices.proofPower = 3;
  const Residue certified = Residue::random(1013, 1);
  site.write("M1013.cert", asText(certified.bytes()));
  site.write("results.txt", "{\"earlier\":\"without a line end\"}");
  site.write("worktodo.txt", "DoubleCheck=" + someId + ",1009,70,1\nPRP=N/A,1,2,1009,-1\n" +
                                 "PRP=1,2,1063,-1,99,0,3,5,\"1485761479\"\nCert=" + otherId +
                                 ",1,2,1013,-1,1\n");
  REQUIRE(site.work() == Ending::clean);
  CHECK(site.read("worktodo.txt").empty());
  CHECK(countOf(site.read("results.txt"), "\"name\":\"gpuowl\"") == 4);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == 5);

  const nlohmann::json& cert = results[1];
  Sha3Digest digest = sha3Of({(certified * certified).bytes()});
  std::ranges::reverse(digest);
  CHECK(cert.at("worktype") == "Cert");
  CHECK(cert.at("sha3-hash") == hexOf(digest));
  CHECK(cert.at("aid") == otherId);

  const nlohmann::json& test = results[2];
  CHECK(test.at("worktype") == "LL");
  CHECK(test.at("status") == "C");
  CHECK(test.at("exponent") == 1009);
  CHECK(test.at("res64") == trueLucasLehmerRes64(1009));
  CHECK(test.at("shift-count") != 0);
  CHECK(test.at("error-code") == "00000000");
  CHECK(test.at("aid") == someId);
  CHECK(test.at("user") == site.settings.reporter.user);
  CHECK(test.at("computer") == "box 1");
  CHECK(std::regex_match(test.at("timestamp").get<std::string>(),
                         std::regex(R"(\d{4}(-\d\d){2} (\d\d:){2}\d\d)")));
  CHECK(countOf(test.at("program").at("version").get<std::string>(), " ") == 0);

  const nlohmann::json& prp = results[3];
  CHECK(prp.at("worktype") == "PRP-3");
  CHECK(prp.at("res64") == "17e68fd77e2cee81");
  CHECK(prp.at("residue-type") == 1);
  CHECK(prp.at("errors").at("gerbicz") == 0);
  CHECK(prp.at("proof").at("power") == 3);
  CHECK(prp.at("proof").at("md5") == md5Of({asBytes(site.read("proof/1009-3.proof"))}));
  CHECK_FALSE(prp.contains("aid"));

  const nlohmann::json& cofactor = results[4];
  CHECK(cofactor.at("status") == "P");
  CHECK(cofactor.at("residue-type") == 5);
  CHECK(cofactor.at("known-factors") == nlohmann::json::array({"1485761479"}));
}

TEST_CASE("faults are counted in the result") {
  Site site;
  site.job.injections = {parseInjection("nan@500")};
  site.write("worktodo.txt", "Test=" + someId + ",1013\nTest=1009\n");
  CHECK(site.work() == Ending::refused);
  CHECK(site.read("worktodo.txt") == "Test=" + someId + ",1013\n");
  CHECK(site.results().at(0).at("errors") == nlohmann::json{{"Invalid", 1}});
  CHECK(site.results().at(0).at("error-code") == "00010000");
}

TEST_CASE("a line that is rewritten while its test runs is still found") {
  Site site;
  const bool unsafe = GENERATE(false, true);
  if (unsafe) site.job.compilerOptions = "-DNO_ERR";
  site.write("worktodo.txt", "Test=0,1009\n");
  WorkQueue queue = site.queue();
  SetAside none;
  const auto task = queue.take(none, site.log).task;
  const Result result = site.compute(*task);
  const std::string registered = "Test=" + someId + ",1009,70,1\n";
  site.write("worktodo.txt", "PRP=1,2,1009,-1\n" + registered);
  queue.finish(*task, result);
  CHECK(site.read("worktodo.txt") == "PRP=1,2,1009,-1\n" + (unsafe ? registered : ""));
  CHECK(site.results().at(0).value("aid", "") == (unsafe ? "" : someId));
}

TEST_CASE("an exponent on the command line takes its queued line, with the rules for its ID") {
  Site site;
  site.write("worktodo.txt", "Test=127\nDoubleCheck=" + someId + ",1009\n");
  const auto run = [&] {
    WorkQueue queue = site.queue();
    return runOne(lucasLehmerJob(1009), queue, {site.station}, site.stop.get_token());
  };
  site.job.compilerOptions = "-cl-fast-relaxed-math";
  CHECK_THROWS_AS(run(), InputError);
  site.job.compilerOptions = "";
  CHECK(run() == Ending::clean);
  CHECK(site.results().at(0).at("aid") == someId);
  CHECK(site.read("worktodo.txt") == "Test=127\n");
}

TEST_CASE("worktodo.add joins the queue, unless it is no text") {
  Site site;
  site.write("worktodo.txt", "Test=127\n#");
  site.write("worktodo.add", "\xef\xbb\xbfTest=521\r\nTest=127");
  site.write("worktodo.add.txt", std::string("T\0e\0", 4));
  CHECK(site.work() == Ending::refused);
  CHECK(site.results().size() == 3);
  CHECK(site.read("worktodo.txt") == "#\n");
  CHECK_FALSE(site.has("worktodo.add"));
  CHECK(site.has("worktodo.add.txt"));
  CHECK(site.said("UTF-16") == 1);
}

TEST_CASE("an oversized queue is refused unread") {
  Site site;
  site.write("worktodo.txt", "Test=127\n");
  fs::resize_file(site / "worktodo.txt", u64{1} << 33);
  CHECK(site.work() == Ending::refused);
  CHECK(site.said("too large") == 1);
}

TEST_CASE("a queue of 100,000 lines loses just the finished one") {
  Site site;
  std::string rest;
  for (u32 index = 0; index < 100'000; ++index)
    rest += fmt::format("Test={},{},76,1\n", someId, 70'000'001 + index);
  site.write("worktodo.txt", "Test=127\n" + rest);
  WorkQueue queue = site.queue();
  SetAside none;
  const auto task = queue.take(none, site.log).task;
  queue.finish(*task, site.compute(*task));
  CHECK((site.read("worktodo.txt") == rest));
}

TEST_CASE("a factor retires the tests of its exponent, but not of its cofactor") {
  Site site;
  const std::string cofactor = "PRP=1,2,1063,-1,\"1485761479\"\n";
  site.write("worktodo.txt", "Factor=1063,20,30\nFactor=" + someId + ",1063,30,33\nTest=1063\n" + cofactor +
                                 "PRP=1,2,1063,-1\nTest=127\n");
  CHECK(site.work() == Ending::clean);
  CHECK(site.said("retires") == 2);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == 4);
  CHECK(results[0].at("status") == "NF");
  CHECK(results[1].at("status") == "F");
  CHECK(results[1].at("factors") == nlohmann::json::array({"1485761479"}));
  CHECK(results[1].at("bitlo") == 30);
  CHECK(results[1].at("bithi") == 31);
  CHECK(results[2].contains("known-factors"));
  CHECK(results[3].at("exponent") == 127);
}

TEST_CASE("after a run that died, the next gives each result exactly once") { dieAtFileOperations(19); }

TEST_CASE("so it does at every single file operation", "[.slow]") { dieAtFileOperations(1); }

TEST_CASE("a dead machine's claim is taken over with its checkpoint") {
  Site site;
  site.settings.pooled = true;
  site.job.iterations = 400;
  site.job.shift = 123;
  site.write("worktodo.txt", "DoubleCheck=1009\n");
  REQUIRE(site.work() == Ending::clean);
  site.job.shift.reset();
  site.job.iterations = 607;

  WorkQueue queue = site.queue();
  SetAside none;
  site.leaveLock("1009.lck", "elsewhere boot 99\n", std::chrono::seconds(20));
  CHECK(queue.take(none, site.log).mayFreeUp);
  site.leaveLock("1009.lck", "elsewhere boot 99\n");
  const Offer offer = queue.take(none, site.log);
  CHECK(offer.busy == 1);
  CHECK_FALSE(offer.mayFreeUp);

  site.leaveLock("1009.lck", "elsewhere boot 99\n", pastTheLease);
  CHECK(site.work() == Ending::clean);
  CHECK(site.results().at(0).at("res64") == "5c0842eaa6df00c6");
  CHECK(site.results().at(0).at("shift-count") == 566);
  CHECK_FALSE(site.has("1009.lck"));
}

TEST_CASE("a machine that was taken for dead records nothing") {
  Site site;
  site.settings.pooled = true;
  site.write("worktodo.txt", "DoubleCheck=1009\n");
  WorkQueue queue = site.queue();
  SetAside none;
  const auto task = queue.take(none, site.log).task;
  const Result result = site.compute(*task);
  removePath(site / "1009.lck");
  CHECK_THROWS_AS(queue.finish(*task, result), ClaimLost);
  CHECK(site.results().empty());
  CHECK(site.read("worktodo.txt") == "DoubleCheck=1009\n");
}

TEST_CASE("a test whose checkpoints are all damaged does not stop every device") {
  Site site;
  site.write("worktodo.txt", "DoubleCheck=1009\nDoubleCheck=9973\nDoubleCheck=127\nDoubleCheck=521\n");
  site.write("1009/ll-000001.ckpt", "damaged");
  Station second(testDevice(), {}, {}, false, allKinds(), site.log);
  WorkQueue queue = site.queue();
  CHECK(runQueue(queue, {{site.station}, {second}}, site.log, site.stop.get_token()) == Ending::failed);
  CHECK(site.read("worktodo.txt") == "DoubleCheck=1009\n");
}

TEST_CASE("a device that cannot do a test refuses it for that reason, and does the other work") {
  Site site;
  site.job.engine.type = NumberType::fp64;
  site.write("worktodo.txt", "Test=10007\nTest=127\n");
  Device device = testDevice();
  device.hasDouble = false;
  Station station(device, {}, {}, false, allKinds(), site.log);
  WorkQueue queue = site.queue();
  CHECK(runQueue(queue, {{station}}, site.log, site.stop.get_token()) == Ending::refused);
  CHECK(site.said("no double precision") == 1);
  CHECK(site.read("worktodo.txt") == "Test=10007\n");
}

TEST_CASE("a failing device leaves its work to the others") {
  Site site;
  site.write("worktodo.txt", "DoubleCheck=10007\nDoubleCheck=10009\n");
  Station broken(testDevice(), {}, {.compilerOptions = "-Dkernel=!"}, false, allKinds(),
                 site.log.withPrefix("broken"));
  WorkQueue queue = site.queue();
  CHECK(runQueue(queue, {{broken}, {site.station}}, site.log, site.stop.get_token()) == Ending::failed);
  REQUIRE(site.results().size() == 2);
  for (const nlohmann::json& result : site.results()) {
    CHECK(result.at("res64") == trueLucasLehmerRes64(result.at("exponent")));
  }
}

}  // namespace gpuowl
