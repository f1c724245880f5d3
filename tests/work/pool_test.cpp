// Two machines on one pool, through kills, suspensions, failed file operations and edits of the queue.
#include <random>

#include "base/files.h"
#include "support/catch.h"
#include "support/program.h"
#include "work/samples.h"
#include "work/site.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

u64 numberInEnvironment(const char* name, u64 otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

// A job takes a few milliseconds, so a machine loses its locks only when it is suspended or starved.
constexpr std::chrono::milliseconds shortLease{60};

Ending workInPool(const fs::path& pool, const std::string& host, const Log& log, const Device& device) {
  JobSettings job;
  job.choices.proofPower = 2;
  job.saveInterval = std::chrono::microseconds(300);
  std::stop_source stop;
  const std::jthread patience([&](const std::stop_token& done) {
    for (u32 tick = 0; tick < 12'000 && !done.stop_requested(); ++tick)
      sleepFor(std::chrono::milliseconds(5));
    stop.request_stop();
  });
  Station station(device, {}, {}, false, allKinds(), log);
  return guarded(log, [&] {
    WorkQueue queue({.folder = pool, .pooled = true, .locks = {.host = host, .lease = shortLease}}, job,
                    allKinds(), log, stop.get_token());
    queue.requireUsableResults();
    return runQueue(queue, {{station}}, log, stop.get_token());
  });
}

class PoolRound {
 public:
  explicit PoolRound(u64 seed) : random_(seed), withDevice_(seed % 8 == 0) {
    for (const Sample& sample : everyKindOfWork()) {
      if (withDevice_ || sample.keyword != "Factor") waiting_.push_back(sample);
    }
    // Jobs that share a folder, and one that is assigned twice.
    waiting_.insert(waiting_.end(), {prpSample(1009), lucasLehmerSample(1009)});
    std::ranges::shuffle(waiting_, random_);
    for (u32 count = 0; count < 3; ++count) editQueue();
  }

  void play() {
    for (u32 step = 0; step < 24; ++step) {
      tend(random_() % machines_.size());
      if (random_() % 6 == 0) editQueue();
      sleepFor(std::chrono::microseconds(random_() % (withDevice_ ? 80'000 : 30'000)));
    }
    for (size_t machine = 0; machine < machines_.size(); ++machine) bury(machine);
    while (!waiting_.empty()) editQueue();
    sleepFor(shortLease + std::chrono::milliseconds(20));
  }

  void judge() const {
    const Log log = Log::toMemory();
    std::string files;
    for (const fs::path& file : listFolder(pool_.path())) {
      if (!fs::is_regular_file(file)) continue;
      files += fmt::format("{}: {} bytes at {}\n", file.filename().string(), fs::file_size(file),
                           fs::last_write_time(file).time_since_epoch().count());
    }
    const Ending ending = workInPool(pool_.path(), "last", log, testDevice());
    CAPTURE(history_, files, log.captured(), pool_.read("results.txt"));
    REQUIRE(ending == Ending::clean);
    std::map<std::string, Sample> unanswered = assigned_;
    std::istringstream lines(pool_.read("results.txt"));
    for (std::string line; std::getline(lines, line);) {
      const nlohmann::json result = nlohmann::json::parse(line, nullptr, false);
      // What remains of a write that was cut short.
      if (result.is_discarded()) continue;
      const auto sample = unanswered.extract(result.value("aid", ""));
      REQUIRE(sample);
      REQUIRE(sample.mapped().isRight(result));
      if (result.contains("proof")) REQUIRE(hasProof(result.at("proof").at("md5")));
    }
    REQUIRE(unanswered.empty());
    REQUIRE(pool_.read("worktodo.txt").empty());
    REQUIRE(savedJobs(pool_.path(), allKinds()).empty());
  }

 private:
  static std::string hostOf(size_t machine) { return fmt::format("machine{}", machine); }

  bool hasProof(const std::string& md5) const {
    return std::ranges::any_of(listFolder(pool_ / "proof"), [&](const fs::path& file) {
      return md5Of({asBytes(pool_.read(file))}) == md5;
    });
  }

  // As a user adds a line, or as AutoPrimeNet rewrites the queue under its lock.
  void editQueue() {
    if (waiting_.empty()) return;
    const std::string id = fmt::format("{:032}", assigned_.size() + 1);
    const Sample& sample = assigned_.emplace(id, waiting_.back()).first->second;
    waiting_.pop_back();
    sample.provide(pool_);
    if (random_() % 2 == 0 && File::createExclusively(pool_ / "worktodo.txt.lck")) {
      pool_.write("rewritten", sample.line(id) + pool_.read("worktodo.txt"));
      fs::rename(pool_ / "rewritten", pool_ / "worktodo.txt");
      fs::remove(pool_ / "worktodo.txt.lck");
    } else {
      appendAsShell(pool_ / "worktodo.add", sample.line(id));
    }
  }

  void bury(size_t machine) {
    std::optional<RunningProgram>& program = machines_.at(machine);
    if (program) history_ += fmt::format("{}:\n{}", hostOf(machine), program->output());
    program.reset();
    fs::remove(signals_ / hostOf(machine));
  }

  void tend(size_t machine) {
    std::optional<RunningProgram>& program = machines_.at(machine);
    if (program && program->running() && signals_.has(hostOf(machine))) {
      if (random_() % 3 == 0) fs::remove(signals_ / hostOf(machine));
    } else if (!program || !program->running() || random_() % 4 == 0) {
      bury(machine);
      program.emplace(Process::ownExecutable(), pool_.path(),
                      std::vector<std::string>{"one life of a machine"},
                      RunningProgram::Environment{{"POOL_SEED", std::to_string(random_())},
                                                  {"POOL_SIGNAL", (signals_ / hostOf(machine)).string()},
                                                  {"POOL_DEVICE", withDevice_ ? "1" : "0"}});
    }
  }

  std::mt19937_64 random_;
  bool withDevice_;  // which takes a process long to open
  WorkFolder pool_, signals_;
  std::vector<Sample> waiting_;
  std::map<std::string, Sample> assigned_;
  std::array<std::optional<RunningProgram>, 2> machines_;
  std::string history_;
};

void playRounds(u64 first, u64 count) {
  for (u64 seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    PoolRound round(seed);
    round.play();
    round.judge();
  }
}

}  // namespace

// Before any file operation it may die, fail, or sleep for as long as its signal file exists. Those that
// change the two shared files are few, so they get more than their share.
TEST_CASE("one life of a machine", "[.child]") {
  const fs::path signal = std::getenv("POOL_SIGNAL");
  setFileHook([&, random = std::mt19937_64(numberInEnvironment("POOL_SEED", 0))](
                  std::string_view operation, const fs::path& file) mutable {
    const bool shared = (operation == "write" && file.filename() == "results.txt") ||
                        (operation == "rename" && file.filename().string().starts_with("worktodo"));
    const u64 fate = random() % (shared ? 12 : 400);
    if (fate == 0) std::_Exit(1);
    if (fate == 1) std::ofstream(signal).put('z');
    while (fs::exists(signal)) sleepFor(std::chrono::milliseconds(1));
    return fate == 2 ? make_error_code(std::errc::io_error) : std::error_code();
  });
  workInPool(".", signal.filename().string(), Log::toScreen(),
             numberInEnvironment("POOL_DEVICE", 0) != 0 ? testDevice() : Device());
  setFileHook({});
}

TEST_CASE("two machines on a pool give one right result for each line, whatever befalls them") {
  playRounds(1, 16);
}

TEST_CASE("so they do in many rounds", "[.pool]") {
  playRounds(numberInEnvironment("GPUOWL_FIRST_SEED", 1), numberInEnvironment("GPUOWL_ROUNDS", 2000));
}

}  // namespace gpuowl
