// Stops, kills, failing disks, damaged checkpoints and imports: no work is lost, and there is one result.
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/hash.h"
#include "jobs/kinds.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/ll/lucas_lehmer.h"
#include "jobs/prp/proof.h"
#include "jobs/rig.h"
#include "store/job_folder.h"
#include "support/catch.h"
#include "support/file_fault.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

// The work queue's protocol, with a file for each distinct result and one for the job being queued.
void workOff(Rig& rig) {
  const fs::path done = rig.folder / "done";
  if (fs::exists(done) && rig.saved().empty()) return;
  const Answer answer = rig.run().value();
  writeBytes(rig.folder / "results" /
                 fmt::format("{:016x}-{}-{}", answer.res64, answer.proofMd5,
                             md5Of({asBytes(answer.result.findings)})),
             {});
  writeBytes(done, {});
  rig.run(true);
}

void requireOneRightResult(Rig& rig) {
  const u32 exponent = rig.job->exponent();
  std::string expected = fmt::format("{:016x}-", lucasLehmerRes64(exponent));
  if (rig.job->name().starts_with("PRP")) {
    const std::vector<fs::path> proofs = listFolder(rig.folder / "proof");
    REQUIRE(proofs.size() == 1);
    CHECK(verifyProofFile(proofs[0], rig.bench(), {}, rig.log));
    expected = fmt::format("{:016x}-{}-", fermatRes64(exponent), md5Of({readFile(proofs[0], 1 << 20)}));
  }
  const std::vector<fs::path> results = listFolder(rig.folder / "results");
  REQUIRE(results.size() == 1);
  CHECK(results[0].filename().string().substr(0, expected.size()) == expected);
  CHECK(rig.saved().empty());
}

// Works in a child process, and says whether SIGKILL ended that: from `strike`, or else from `prepare`'s
// hook.
bool killedWorking(Rig& rig, const std::function<void()>& prepare, const std::function<void(pid_t)>& strike) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    try {
      prepare();
      workOff(rig);
      _exit(0);
    } catch (...) {
      _exit(1);
    }
  }
  strike(child);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  const bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  REQUIRE((killed || status == 0));
  return killed;
}

Checkpoint checkpointIn(const fs::path& file) { return readLooseCheckpoint(file).value(); }

// A wrong residue that the Jacobi check can tell.
std::shared_ptr<const Residue> jacobiFailure(u32 exponent) {
  for (u64 seed = 0; true; ++seed) {
    const TestState state = {1, std::make_shared<const Residue>(Residue::random(exponent, seed))};
    if (auditLucasLehmer(state, state, 0, {})) return state.residue;
  }
}

void writePrpllSave(const fs::path& file, u32 iteration, const Residue& residue) {
  std::vector<u8> words = residue.bytes();
  words.resize((words.size() + 3) / 4 * 4);
  const std::string header =
      fmt::format("OWL LL 13 N=1*2^{}-1 k={} time=1.5\n", residue.exponent(), iteration);
  std::vector<u8> bytes(header.begin(), header.end());
  appendLittleEndian(bytes, crc32Of({words}), 4);
  bytes.insert(bytes.end(), words.begin(), words.end());
  writeBytes(file, bytes);
}

TEST_CASE("200 kills at random moments leave one right result and one valid proof") {
  std::mt19937 random(1);
  for (const TestKind kind : {TestKind::lucasLehmer, TestKind::prp}) {
    for (u32 kills = 0; kills < 200;) {
      Rig rig(kind, 2207);
      rig.settings.saveInterval = std::chrono::milliseconds(1);
      rig.settings.logStep = 50;
      rig.settings.choices.proofPower = 3;
      // The range widens, so that a slow machine finishes too.
      u32 longest = 4000;
      const auto strike = [&](pid_t child) {
        std::this_thread::sleep_for(std::chrono::microseconds(random() % (longest += longest / 8)));
        kill(child, SIGKILL);
      };
      while (killedWorking(
          rig, [] {}, strike))
        ++kills;
      requireOneRightResult(rig);
    }
  }
}

TEST_CASE("a kill or a failure at any one file operation leaves one right result") {
  for (const TestKind kind : {TestKind::lucasLehmer, TestKind::prp}) {
    for (const bool kill : {true, false}) {
      bool struck = true;
      for (u64 index = 0; struck; ++index) {
        CAPTURE(kind, kill, index);
        Rig rig(kind, 521);
        rig.settings.choices.proofPower = 2;
        rig.runFor(100);
        rig.settings.iterations.reset();
        rig.settings.choices.saveStep = 400;
        if (kill) {
          const auto prepare = [index] {
            setFileHook([left = index](std::string_view, const fs::path&) mutable {
              if (left-- == 0) raise(SIGKILL);
              return std::error_code();
            });
          };
          struck = killedWorking(rig, prepare, [](pid_t) {});
        } else {
          const FileFault fault(index);
          try {
            workOff(rig);
          } catch (const RunError&) {
            CHECK(fault.struck());
          }
          struck = fault.struck();
        }
        workOff(rig);
        requireOneRightResult(rig);
        CHECK_FALSE(rig.logged("damaged"));
      }
    }
  }
}

TEST_CASE("a stop saves at once, and disk use stays bounded") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.settings.logStep = 10;
  rig.settings.saveInterval = std::chrono::seconds(0);
  rig.stopRequested = [&] { return rig.device.squarings > 500; };
  CHECK_FALSE(rig.run());
  const SavedJob saved = rig.saved().at(0);
  CHECK((saved.progress.fraction == 500.0 / 1007 && saved.progress.secondsLeft > 0));
  CHECK((!saved.running && !saved.finished));
  const std::vector<fs::path> files = listFolder(rig.testFolder());
  REQUIRE(files.size() == 3);
  CHECK(checkpointIn(files[2]).current.residue->value() == lucasLehmerTerm(1009, 500));
}

TEST_CASE("a full disk keeps the old checkpoints, says so, and does not cost the result") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.runFor(100);
  rig.settings.saveInterval = std::chrono::seconds(0);
  setFileHook([](std::string_view operation, const fs::path&) {
    return operation == "write" ? make_error_code(std::errc::no_space_on_device) : std::error_code();
  });
  rig.settings.iterations = 10;
  CHECK_THROWS_AS(rig.run(), RunError);
  rig.settings.iterations.reset();
  const std::optional<Answer> unsaved = rig.run();
  setFileHook({});
  CHECK(unsaved.value().res64 == lucasLehmerRes64(1009));
  CHECK(rig.logged("No space left on device. The earlier checkpoints are kept"));
  CHECK(listFolder(rig.testFolder()).size() == 1);
  CHECK(rig.newest().current.iteration == 100);
}

TEST_CASE("one exponent in one folder has one owner") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.runFor(10);
  {
    const JobFolder owner(rig.folder.path(), "1009");
    CHECK_THROWS_AS(rig.run(), ExponentBusy);
    CHECK(rig.saved().at(0).running);
  }
  CHECK(rig.finish().res64 == lucasLehmerRes64(1009));
}

TEST_CASE("damaged checkpoints are set aside, and without a good one nothing starts") {
  Rig rig(TestKind::lucasLehmer, 1009);
  rig.runFor(100);
  rig.runFor(100);
  const std::vector<fs::path> files = listFolder(rig.testFolder());
  fs::resize_file(files.at(1), fs::file_size(files.at(1)) - 1);

  SECTION("the older one is used") {
    CHECK(rig.finish().res64 == lucasLehmerRes64(1009));
    CHECK(rig.logged("resumes at iteration 100 "));
    CHECK(listFolder(listFolder(rig.folder / "kept").at(0)).at(0).extension() == ".damaged");
  }
  SECTION("none is good") {
    fs::resize_file(files[0], 0);
    CHECK_THROWS_AS(rig.run(), RunError);
    CHECK_THROWS_AS(rig.run(), RunError);
    CHECK(listFolder(rig.testFolder()).size() == 2);
  }
  SECTION("a newer format is refused untouched") {
    writeBytes(files[1], asBytes("gpuowl-checkpoint=3\nand so on"));
    CHECK_THROWS_AS(rig.run(), InputError);
    CHECK(listFolder(rig.testFolder()) == files);
  }
}

TEST_CASE("a checkpoint with a wrong residue falls back on the last state that passed") {
  Rig rig(TestKind::lucasLehmer, 2207);
  rig.runFor(100);
  rig.runFor(200);
  const std::vector<fs::path> files = listFolder(rig.testFolder());
  Checkpoint wrong = checkpointIn(files.at(1));
  wrong.current.residue = jacobiFailure(2207);

  SECTION("in the same file") {
    wrong.verified = checkpointIn(files[0]).current;
    writeBytes(files[1], checkpointBytes(wrong));
    const Answer outcome = rig.finish();
    CHECK(outcome.res64 == lucasLehmerRes64(2207));
    CHECK(outcome.errors == ErrorCounts{.jacobi = 1});
    CHECK(rig.logged("a failed Jacobi check. Going back to iteration 100"));
  }
  SECTION("in the file before, if the one called verified is wrong") {
    wrong.verified = wrong.current;
    writeBytes(files[1], checkpointBytes(wrong));
    CHECK(rig.finish().res64 == lucasLehmerRes64(2207));
    CHECK(rig.logged("fails the Jacobi check. It is set aside"));
  }
}

TEST_CASE("the Jacobi check comes round during a run") {
  Rig rig(TestKind::lucasLehmer, 2207);
  rig.settings.of<LucasLehmerSettings>().jacobiInterval = {};
  rig.settings.choices.saveStep = 100;
  rig.stopRequested = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return rig.logged("Jacobi check passed at iteration 100\n");
  };
  CHECK_FALSE(rig.run());
  CHECK(checkpointIn(listFolder(rig.testFolder()).back()).verified.iteration >= 100);
}

TEST_CASE("permanent checkpoints outlast the test, and can be continued") {
  for (const TestKind kind : {TestKind::lucasLehmer, TestKind::prp}) {
    Rig rig(kind, 1009);
    rig.settings.choices.saveStep = 300;
    const Answer outcome = rig.finish();
    const std::vector<fs::path> kept = listFolder(listFolder(rig.folder / "kept").at(0));
    // Three steps, the last iteration, and the evidence.
    REQUIRE(kept.size() == 5);

    Rig other(kind, 1009);
    other.settings.importFile = kept[1];
    other.runFor(10);
    const Answer continued = other.finish();
    CHECK(other.logged("resumes at iteration 600 "));
    CHECK((continued.res64 == outcome.res64 && continued.shift == outcome.shift));

    Rig unrelated(kind, 1013);
    unrelated.settings.importFile = kept[1];
    CHECK_THROWS_AS(unrelated.run(), InputError);
  }
}

TEST_CASE("another program's save in the folder is continued at its own shift, or stops the test") {
  Rig rig(TestKind::lucasLehmer, 1009);
  const fs::path save = rig.folder / "ll-1009/1009-000000500.ll";
  writePrpllSave(save, 500, Residue(1009, lucasLehmerTerm(1009, 500)));

  SECTION("a good one, which a second test no longer sees") {
    const Answer outcome = rig.finish();
    CHECK((outcome.res64 == lucasLehmerRes64(1009) && outcome.shift == 0));
    CHECK(rig.device.squarings < 600);
    CHECK(rig.finish().shift != 0);
  }
  SECTION("a shift of the user's") {
    rig.settings.shift = 1;
    CHECK_THROWS_AS(rig.run(), InputError);
  }
  SECTION("a wrong residue") {
    writePrpllSave(save, 500, *jacobiFailure(1009));
    CHECK_THROWS_AS(rig.run(), InputError);
    CHECK(rig.device.created.empty());
  }
  SECTION("a damaged one") {
    fs::resize_file(save, 100);
    CHECK_THROWS_AS(rig.run(), InputError);
    CHECK(rig.device.created.empty());
  }
  SECTION("no import over a test under way") {
    fs::rename(save, rig.folder / "elsewhere");
    rig.runFor(600);
    rig.settings.importFile = rig.folder / "elsewhere";
    CHECK_THROWS_AS(rig.run(), InputError);
  }
}

TEST_CASE("a shift is traced back to the start") {
  CHECK(startShiftFor(1009, 566, 1007) == 123);
  CHECK(shiftAfter(startShiftFor(1009, 77, 500), 500, 1009) == 77);
}

TEST_CASE("checkpoints of format version 1 are continued") {
  Rig test(TestKind::lucasLehmer, 1009);
  test.settings.importFile = "tests/store/version-1-ll.ckpt";
  CHECK(test.finish().res64 == lucasLehmerRes64(1009));
  CHECK(test.logged("resumes at iteration 500 of 1007, with start shift 123 and 1 errors"));

  Rig prp(jobSavedIn("tests/store/version-1-prp.ckpt"));
  prp.settings.importFile = "tests/store/version-1-prp.ckpt";
  const Answer outcome = prp.finish();
  CHECK((outcome.res64 == fermatRes64(1009) && outcome.errors.total() == 0));
  CHECK(prp.logged("resumes at iteration 500 "));
}

}  // namespace
}  // namespace gpuowl
