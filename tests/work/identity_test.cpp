// A job's files, ID and choices serve that job alone, and the user's lines all get done.
#include <future>

#include "base/files.h"
#include "cli/status.h"
#include "support/catch.h"
#include "support/program.h"
#include "work/samples.h"
#include "work/site.h"

namespace gpuowl {

namespace fs = std::filesystem;

TEST_CASE("lines that are appended while the queue runs are all done") {
  const std::string file = GENERATE("worktodo.add", "worktodo.txt");
  Site site;
  if (File open = File::create(site / "open"); file == "worktodo.txt") {
    removePath(open.path());
    if (!listFolder(site.path()).empty()) SKIP("this file system cannot take an open file's name away");
  }
  site.write("worktodo.txt", "");
  constexpr size_t count = 60;
  std::future<void> writer = std::async(std::launch::async, [&] {
    for (size_t line = 1; line <= count; ++line) {
      appendAsShell(site / file, fmt::format("DoubleCheck={:032},101\n", line));
      sleepFor(std::chrono::milliseconds(1));
    }
  });
  WorkQueue queue = site.queue();
  for (bool last = false; !last;) {
    last = writer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    runQueue(queue, {{site.station}}, site.log, site.stop.get_token());
  }
  CHECK(site.results().size() == count);
}

TEST_CASE("an added line that equals the queue's last is done too") {
  Site site;
  for (const char* const file : {"worktodo.txt", "worktodo.add"}) site.write(file, "DoubleCheck=101\n");
  CHECK(site.work() == Ending::clean);
  CHECK(site.results().size() == 2);
}

TEST_CASE("two tests of one exponent each keep their proof") {
  Site site;
  site.job.choices.proofPower = 3;
  site.write("worktodo.txt", "PRP=1,2,1031,-1\nPRP=1,2,1031,-1,\"2063\"\n");
  CHECK(site.work() == Ending::clean);
  std::set<std::string> proofs;
  for (const fs::path& file : listFolder(site / "proof")) proofs.insert(md5Of({asBytes(site.read(file))}));
  REQUIRE(site.results().size() == 2);
  for (const nlohmann::json& result : site.results()) CHECK(proofs.contains(result.at("proof").at("md5")));
}

TEST_CASE("a test that a factor retires leaves the status, and its proof points go") {
  Site site;
  const std::string line = GENERATE("PRP=1,2,1031,-1\n", "DoubleCheck=1031\n");
  site.job.choices.proofPower = 3;
  site.job.iterations = 900;
  site.write("worktodo.txt", line);
  site.work();
  REQUIRE(site.saved().size() == 1);
  site.write("worktodo.txt", "Factor=1031,1,19\n" + line);
  CHECK(site.work() == Ending::clean);
  CHECK(statusText({site.settings}, allKinds()) == "no unfinished work\n");
  CHECK(!site.has("1031"));
}

TEST_CASE("a finished Cert job takes neither the ID nor the start file of the one that replaces it") {
  Site site;
  const Sample old = certSample(1013, 100, 1);
  const Sample fresh = certSample(1013, GENERATE(100, 200), 2);
  old.provide(site);
  site.write("worktodo.txt", old.line(someId));
  SetAside none;
  site.compute(*site.queue().take(none, site.log).task);

  fresh.provide(site);
  site.write("worktodo.txt", fresh.line(otherId));
  CHECK(site.work() == Ending::clean);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == 2);
  CHECK((old.isRight(results[0]) && results[0].at("aid") == someId));
  CHECK((fresh.isRight(results[1]) && results[1].at("aid") == otherId));
  CHECK(!site.has("M1013.cert"));
}

TEST_CASE("a proof that cannot be built or stored holds up no other line") {
  Site site;
  site.job.choices.proofPower = 3;
  site.write("proof", "a file in the folder's place");
  site.write("worktodo.txt", "PRP=1,2,1031,-1\nDoubleCheck=127\n");
  CHECK(site.work() == Ending::failed);
  CHECK(site.read("worktodo.txt") == "PRP=1,2,1031,-1\n");
  fs::remove(site / "proof");
  CHECK(site.work() == Ending::clean);
  CHECK(site.results().at(1).contains("proof"));
}

TEST_CASE("a prime's checkpoints reach kept/ on another file system") {
  Site site;
  setFileHook([](std::string_view operation, const fs::path& file) {
    const bool crosses =
        operation == "rename" && file.extension() == ".ckpt" && file.parent_path().filename() == "521";
    return crosses ? make_error_code(std::errc::cross_device_link) : std::error_code();
  });
  site.write("worktodo.txt", "DoubleCheck=521\nDoubleCheck=101\n");
  const Ending ending = site.work();
  setFileHook({});
  CHECK(ending == Ending::clean);
  CHECK(site.results().size() == 2);
  CHECK(!listFolder(listFolder(site / "kept").at(0)).empty());
}

TEST_CASE("what the user chose for a test lasts over a resume") {
  const WorkFolder folder;
  const std::string kind = GENERATE("-ll", "-prp");
  runProgram(folder.path(), {kind, "1009", "-iters", "300", "-twin", "-savestep", "200", "-proof", "2"});
  const ProgramResult rest = runProgram(folder.path(), {kind, "1009"});
  CHECK(countOf(rest.output, "goes on with -twin -proof 2 -savestep 200, as before") == 1);
  CHECK(countOf(rest.output, "twin run") == (kind == "-ll" ? 1 : 0));
  CHECK(folder.has("proof/1009-2.proof") == (kind == "-prp"));
  CHECK(std::ranges::count_if(listFolder(listFolder(folder / "kept").at(0)),
                              [](const fs::path& file) { return file.extension() == ".ckpt"; }) >= 5);
}

TEST_CASE("-expect compares the last iteration of -iters") {
  const WorkFolder folder;
  const ProgramResult result = runProgram(
      folder.path(), {GENERATE("-ll", "-prp"), "4001", "-iters", "1000", "-expect", "0123456789abcdef"});
  CHECK(result.exitCode == 1);
  CHECK(countOf(result.output, "MISMATCH at iteration 1000") == 1);
}

TEST_CASE("a twin's mismatch is in the result, but not where PrimeNet counts illegal sums") {
  const WorkFolder folder;
  runProgram(folder.path(), {"4001", "-twin", "-inject", "flip@2000"});
  const nlohmann::json result = folder.results().at(0);
  CHECK(result.at("errors") == nlohmann::json{{"Mismatch", 1}});
  CHECK(result.at("error-code").get<std::string>().at(3) == '0');
}

TEST_CASE("the work folders of release 1.0 are continued, with their proof points") {
  Site site;
  fs::copy("tests/work/version-1", site.path(), fs::copy_options::recursive);
  site.job.choices.proofPower = 3;  // which version 1 did not store
  REQUIRE(site.saved().size() == 4);
  CHECK(site.work() == Ending::clean);
  CAPTURE(site.log.captured());
  CHECK(site.said("resumes") == 4);
  const std::vector<nlohmann::json> results = site.results();
  REQUIRE(results.size() == 4);
  CHECK(certSample(1013).isRight(results[0]));
  CHECK(lucasLehmerSample(1019).isRight(results[1]));
  CHECK(results[2].at("proof").at("md5") == "71d5c722380a126ea652a5a76dc4f343");
  CHECK(results[3].at("factors") == nlohmann::json::array({"1485761479"}));
  CHECK(site.saved().empty());
}

}  // namespace gpuowl
