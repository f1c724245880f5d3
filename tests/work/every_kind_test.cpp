// The queue's rules, each for every kind of work.
#include "base/files.h"
#include "cli/status.h"
#include "support/catch.h"
#include "work/samples.h"
#include "work/site.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

// A site with one line, of each kind of work in turn.
struct KindSite : Site {
  explicit KindSite(Sample chosen) : sample(std::move(chosen)) {
    job.choices.proofPower = 2;
    sample.provide(*this);
    write("worktodo.txt", sample.line(someId));
  }

  static std::unique_ptr<ClaimedTask> take(WorkQueue& from, const Log& to) {
    SetAside none;
    std::unique_ptr<ClaimedTask> task = from.take(none, to).task;
    REQUIRE(task);
    return task;
  }

  // `midway` is called once, when some of the work is done, and says whether to stop.
  Outcome runUntil(ClaimedTask& task, const std::function<bool()>& midway) {
    Workbench lent = bench();
    lent.stopRequested = [&midway, calls = 0, stopped = false]() mutable {
      return stopped = stopped || (++calls == 6 && midway());
    };
    return task.task->run(lent);
  }

  void begin(WorkQueue from) {
    REQUIRE(!runUntil(*take(from, log), [] { return true; }).result);
  }

  void requireOneRightResult(const std::string& id = someId) const {
    CAPTURE(log.captured(), read("results.txt"));
    size_t count = 0;
    for (const nlohmann::json& result : results()) {
      if (result.at("exponent") != sample.exponent) continue;
      ++count;
      CHECK(sample.isRight(result));
      CHECK(result.value("aid", "") == id);
      if (!result.contains("proof")) continue;
      const std::string proof =
          read(fmt::format("proof/{}-{}.proof", sample.exponent, result.at("proof").value("power", 0)));
      CHECK(result.at("proof").at("md5") == md5Of({asBytes(proof)}));
    }
    REQUIRE(count == 1);
  }

  fs::path jobFolder() const { return *this / std::to_string(sample.exponent); }
  std::string status() const { return statusText({settings}, allKinds()); }

  std::map<fs::path, std::string> files() const {
    std::map<fs::path, std::string> all;
    for (const fs::path& file : fs::recursive_directory_iterator(path())) {
      // A machine clears away its own lock's draft, NAME.lck.NUMBER. On Windows a removed file may linger.
      if (fs::is_regular_file(file) && file.stem().extension() != ".lck" && file.extension() != ".removed")
        all[file] = read(file);
    }
    return all;
  }

  Sample sample;
};

}  // namespace

TEST_CASE("any work resumes through the user's links, which stay, as does the queue's mode") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  CAPTURE(site.sample.fields);
  fs::create_directory(site / "big");
  std::error_code refused;
  fs::create_directory_symlink("big", site.jobFolder(), refused);
  if (refused || !isLink(site.jobFolder())) SKIP("this user cannot make links");
  fs::rename(site / "worktodo.txt", site / "real");
  fs::create_symlink("real", site / "worktodo.txt");
  const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(site / "real", mode);
  site.begin(site.queue());
  CHECK(site.work() == Ending::clean);
  site.requireOneRightResult();
  CHECK(site.said("resumes") == 1);
  CHECK((isLink(site.jobFolder()) && isLink(site / "worktodo.txt")));
  CHECK(site.read("real").empty());
  CHECK(fs::status(site / "real").permissions() == mode);
}

TEST_CASE("a worker that has lost its claim on any work writes nothing") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  const bool successorFinishes = GENERATE(false, true);
  const bool wakesToStop = GENERATE(false, true);
  CAPTURE(site.sample.fields, successorFinishes, wakesToStop);
  site.settings.pooled = true;
  WorkQueue first = site.queue();
  std::unique_ptr<ClaimedTask> task = KindSite::take(first, site.log);
  std::map<fs::path, std::string> before;
  const auto suspension = [&] {
    site.settings.locks = {.host = "successor", .lease = std::chrono::seconds(-1)};
    if (successorFinishes) {
      CHECK(site.work() == Ending::clean);
    } else {
      site.begin(site.queue());
    }
    before = site.files();
    return wakesToStop;
  };
  const auto goOn = [&] { first.finish(*task, site.runUntil(*task, suspension).result.value()); };
  CHECK_THROWS_AS(goOn(), ClaimLost);
  task.reset();
  CHECK((site.files() == before));
  CHECK(site.work() == Ending::clean);
  site.requireOneRightResult();
}

TEST_CASE("any checked answer is recorded, though its folder has gone or its saves fail") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  const bool removed = GENERATE(false, true);
  CAPTURE(site.sample.fields, removed);
  WorkQueue queue = site.queue();
  const std::unique_ptr<ClaimedTask> task = KindSite::take(queue, site.log);
  const Outcome outcome = site.runUntil(*task, [&] {
    // Windows may only empty it, as the claim is open.
    if (removed) tryRemove(site.jobFolder());
    setFileHook([removed](std::string_view operation, const fs::path& file) {
      const bool fails = !removed && operation == "write" && file.string().find(".ckpt") != std::string::npos;
      return fails ? make_error_code(std::errc::no_space_on_device) : std::error_code();
    });
    return false;
  });
  setFileHook({});
  queue.finish(*task, outcome.result.value());
  site.requireOneRightResult();
}

TEST_CASE("a line that comes back is reported again only if it has no ID") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  const std::string id = GENERATE(as<std::string>(), someId, "N/A", "0");
  const bool sent = GENERATE(false, true);
  CAPTURE(site.sample.fields, id, sent);
  for (const char* const file : {"worktodo.txt", "worktodo.add"}) {
    if (sent && site.has("results.txt")) fs::rename(site / "results.txt", site / "results_sent.txt");
    site.sample.provide(site);
    site.write(file, site.sample.line(id));
    CHECK(site.work() == Ending::clean);
    CHECK(site.read("worktodo.txt").empty());
  }
  CHECK(site.results().size() + site.results("results_sent.txt").size() == (id == someId ? 1 : 2));
}

TEST_CASE("an earlier save of any work that has its result does not linger") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  CAPTURE(site.sample.fields);
  site.begin(site.queue());
  fs::copy(site.jobFolder(), site / "earlier", fs::copy_options::recursive);
  CHECK(site.work() == Ending::clean);
  removePath(site.jobFolder());
  fs::rename(site / "earlier", site.jobFolder());
  CHECK(site.work() == Ending::clean);
  site.requireOneRightResult();
  CHECK(savedJobs(site.path(), allKinds()).empty());
}

TEST_CASE("jobs that share an ID each report") {
  Site site;
  std::string lines;
  for (const Sample& sample : everyKindOfWork()) {
    sample.provide(site);
    lines += sample.line(someId);
  }
  site.write("worktodo.txt", lines + prpSample(1009).line(someId));
  CHECK(site.work() == Ending::clean);
  CHECK(countOf(site.read("results.txt"), someId) == everyKindOfWork().size() + 1);
}

TEST_CASE("no work that runs or ever ran unsafely has an ID") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  CAPTURE(site.sample.fields);
  site.job.compilerOptions = "-cl-mad-enable";
  CHECK(site.work() == Ending::refused);
  site.write("worktodo.txt", site.sample.line("N/A"));
  site.begin(site.queue());

  site.job.compilerOptions = "";
  site.write("worktodo.txt", site.sample.line(someId));
  CHECK(site.work() == Ending::refused);
  CHECK(site.results().empty());

  site.write("worktodo.txt", site.sample.line("N/A"));
  WorkQueue queue = site.queue();
  const std::unique_ptr<ClaimedTask> task = KindSite::take(queue, site.log);
  site.write("worktodo.txt", site.sample.line(someId));
  queue.finish(*task, site.compute(*task));
  site.requireOneRightResult("");
  CHECK(site.read("worktodo.txt") == site.sample.line(someId));
}

TEST_CASE("a bad job of any kind is reported, kept and shown, and the queue goes on") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  const std::string fault = GENERATE("a file in the folder's place", "damaged saves", "a wrong exponent");
  CAPTURE(site.sample.fields, fault);
  std::string line = site.sample.line(someId);
  if (fault == "damaged saves") {
    site.begin(site.queue());
    for (const fs::path& file : listFolder(site.jobFolder())) {
      if (file.extension() == ".ckpt") fs::resize_file(file, fs::file_size(file) - 10);
    }
  } else if (fault == "a wrong exponent") {
    const std::string exponent = std::to_string(site.sample.exponent);
    line.replace(line.find(exponent), exponent.size(), "4002");
  } else {
    site.write(site.jobFolder(), "");
  }
  site.write("worktodo.txt", line + "DoubleCheck=127\n");
  CHECK(site.work() != Ending::clean);
  CHECK(site.read("worktodo.txt") == line);
  CHECK(site.results().size() == 1);
  CHECK(site.said("undone: ") == 1);
  CHECK(countOf(site.status(), fault == "damaged saves" ? ": damaged" : ": undone") >= 1);
}

TEST_CASE("any work that was begun outside a pool is named, and not begun again") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  CAPTURE(site.sample.fields);
  site.begin(site.queue());
  site.write("pool/worktodo.txt", site.sample.line(someId));
  site.settings = {.folder = site / "pool", .pooled = true, .ownFolder = site.path()};
  CHECK(site.work() == Ending::refused);
  CHECK(site.said("has a save outside the pool") == 1);
  CHECK(!site.has("pool/results.txt"));
}

TEST_CASE("any started or queued work on an exponent is named when other work on it starts") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  const bool started = GENERATE(false, true);
  CAPTURE(site.sample.fields, started);
  if (started) {
    site.begin(site.queue());
    site.write("worktodo.txt", "");
  }
  const JobPointer other =
      parseAssignment(fmt::format("Factor={},3,4", site.sample.exponent), allKinds()).job;
  WorkQueue queue = site.queue();
  CHECK(runOne(other, queue, {site.station}, site.stop.get_token()) == Ending::clean);
  CHECK(site.said("holds other work on this exponent") == 1);
  CHECK(site.saved().size() == (started ? 1 : 0));
}

TEST_CASE("a file of additions that cannot be read stops no work") {
  KindSite site(GENERATE(from_range(everyKindOfWork())));
  fs::create_directory(site / "worktodo.add");
  site.work();
  site.requireOneRightResult();
  CHECK(site.said("worktodo.add") == 1);
}

}  // namespace gpuowl
