#include "jobs/pm1/task.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/duration.h"
#include "jobs/pm1/economy.h"
#include "jobs/pm1/factors.h"
#include "jobs/pm1/pm1_kind.h"
#include "jobs/pm1/stage_one.h"
#include "jobs/pm1/stage_two.h"
#include "jobs/pm1/stages.h"
#include "run/background.h"
#include "run/known_factors.h"
#include "store/checked_header.h"
#include "store/generations.h"
#include "work/results.h"

namespace gpuowl::pm1 {

namespace {

using Factors = std::vector<mpz_class>;

Result resultOf(const Checkpoint& checkpoint) {
  const u32 exponent = checkpoint.request.exponent;
  const auto [b1, b2] = checkpoint.bounds;
  const std::vector<std::string> factors = decimalTexts(checkpoint.factors);
  const Factors& known = checkpoint.request.knownFactors;
  Json json = {
      {"status", factors.empty() ? "NF" : "F"}, {"exponent", exponent}, {"worktype", "P-1"}, {"b1", b1}};
  if (b2 != b1) json["b2"] = b2;
  if (!factors.empty()) json["factors"] = factors;
  if (!known.empty()) json["known-factors"] = decimalTexts(known);
  json["fft-length"] = checkpoint.history.last.length;
  for (const auto& [name, count] : checkpoint.history.errors.named()) {
    if (count != 0) json["errors"][name] = count;
  }
  json["timestamp"] = utcText(checkpoint.savedAt);
  const char* const found = factors.empty()       ? "no factor"
                            : factors.size() == 1 ? "the factor "
                                                  : "the factors ";
  return {.findings = json.dump(),
          .verdict = fmt::format("M( {} ) has {}{}, by P-1 with B1={} and B2={}", exponent, found,
                                 fmt::join(factors, " and "), b1, b2),
          .unsafe = checkpoint.unsafe,
          .foundFactor = !factors.empty()};
}

class Pm1Task : public Task {
 public:
  Pm1Task(const Request& request, Prospect prospect, const TaskSite& site)
      : request_(request),
        prospect_(prospect),
        site_(site),
        settings_(site.settings.of<Settings>()),
        generations_(site.folder, seriesOf(request), site.log) {}

  Outcome run(const Workbench& bench) override {
    checkpoint_ = {.request = request_, .factoredBits = prospect_.factoredBits};
    const bool resumed = generations_.load(fileSizeLimit(request_.exponent), [&](Bytes file) {
      Checkpoint saved = parseFile(file);
      if (saved.request != request_) throw DamagedCheckpoint("it belongs to another job");
      checkpoint_ = std::move(saved);
    });
    if (checkpoint_.finished) return {resultOf(checkpoint_)};

    if (checkpoint_.unsafe) refuseIdForUnsafeState(site_);
    checkpoint_.unsafe = checkpoint_.unsafe || site_.settings.unsafeSetting();
    checkpoint_.id = site_.id;
    stageOneGcd_.reset();
    try {
      if ((!resumed || !checkpoint_.stagesDone()) && !runStages(bench, resumed)) return {};
      if (checkpoint_.factors.empty() && !runLastGcd(bench)) return {};
    } catch (const RunError&) {
      writes_.finish();
      throw;
    }
    checkpoint_.finished = true;
    saveInBackground();
    writes_.finish();
    return {resultOf(checkpoint_)};
  }

  void retire(std::span<const JobPointer> /*queued*/) override { abandon(); }
  void abandon() override {
    generations_.retire(fmt::format("{}-{}", request_.exponent, generations_.series()), false);
  }

 private:
  void say(std::string_view text) const { site_.log.write(fmt::format("{} {}", request_.exponent, text)); }

  // The rest of the device's memory is for its driver, a desktop and other programs.
  Allowance allowance(const Workbench& bench) const {
    const u64 all = bench.backend(site_.settings.engine, 0).memoryBytes();
    const u64 share = (all - std::min<u64>(all / 8, u64{2} << 30)) / site_.settings.workersPerDevice;
    return {std::min(all, settings_.memoryBytes.value_or(share)), settings_.method,
            site_.settings.engine.length == 0};
  }

  // False after a stop.
  bool runStages(const Workbench& bench, bool resumed) {
    CheckedEngine engine(bench, request_.exponent, site_.settings.engine, checkpoint_.history, site_.log);
    if (resumed) announceResume();
    const StageTwoCosts costs = weigh(engine, resumed);
    const Bounds bounds = checkpoint_.bounds;

    mpz_class power;
    if (!resumed || !checkpoint_.stageOneDone()) {
      BackgroundTask<mpz_class> task([exponent = request_.exponent, bounds](const std::stop_token&) {
        return stageOnePower(exponent, bounds.b1);
      });
      if (!task.wait(bench.stopRequested)) return false;
      power = task.take();
      const auto bits = static_cast<u32>(mpz_sizeinbase(power.get_mpz_t(), 2));
      if (!resumed) checkpoint_.checkBlock = checkBlockFor(checkpoint_.stageOneBits = bits);
      if (checkpoint_.stageOneBits != bits) throw DamagedCheckpoint("the checkpoint's B1 and bits disagree");
    }

    if (!limit_) limit_ = checkpoint_.position() + site_.settings.iterations.value_or(UINT32_MAX);
    Stages stages(checkpoint_, power, engine, allowance(bench), costs, site_.settings, *limit_, site_.log,
                  [this] { saveInBackground(); });
    while (!checkpoint_.stagesDone()) {
      if (bench.stopRequested() || stages.atLimit()) {
        stages.capture();
        saveAtStop();
        return false;
      }
      stages.advance();
      startStageOneGcd();
      if (stageOneGcd_ && stageOneGcd_->ready()) endStageOneGcd();
    }
    return true;
  }

  // Times the device, and chooses a new job's bounds.
  StageTwoCosts weigh(CheckedEngine& engine, bool resumed) {
    const DeviceCosts costs = engine.attempt("timing P-1", [&] { return measureCosts(engine.lane(0)); });
    const Allowance allowed = allowance(engine.bench());
    Economy economy = {
        request_.exponent, static_cast<double>(prospect_.factoredBits),
        prospect_.testsSaved * request_.exponent,
        meansOf(engine.lane(0), engine.bench().backend(site_.settings.engine, 0), allowed, costs.stageTwo)};
    Bounds& bounds = checkpoint_.bounds;
    const auto choose = [&] {
      if (!resumed) bounds = economy.bestBounds(request_.given.filledFrom(settings_.bounds));
      return bounds.b1 == bounds.b2 ? StageTwoPlan() : economy.means.best(bounds.b1, bounds.b2);
    };
    std::optional<StageTwoPlan> plan = choose();
    if (plan && plan->isPolynomial()) {
      economy.means.costs.summand = engine.attempt("timing P-1", [&] {
        return secondsPerSummand(engine.lane(0));
      }) / costs.secondsPerSquaring;
      plan = choose();
    }
    if (!plan) refuseStageTwo(engine.lane(0), allowed);
    checkpoint_.stageTwoSquarings = static_cast<u64>(plan->cost);
    if (resumed) return economy.means.costs;

    checkpoint_.state = {.verified = std::make_shared<const Residue>(request_.exponent, 1),
                         .covered = bounds.b1};
    checkpoint_.nanosecondsPerIteration = static_cast<u64>(costs.secondsPerSquaring * 1e9);
    say(fmt::format("P-1 starts with B1={} and B2={}: a {:.2f}% chance of a factor above 2^{}, in about {}",
                    bounds.b1, bounds.b2, 100 * economy.chance(bounds), prospect_.factoredBits,
                    formatDuration(economy.cost(bounds) * costs.secondsPerSquaring)));
    return economy.means.costs;
  }

  [[noreturn]] static void refuseStageTwo(const Engine& engine, Allowance allowed) {
    if (allowed.method == Method::polynomial) {
      throw InputError("the polynomial needs more of the device's memory, or a longer FFT: try -stage2 auto");
    }
    throw InputError(fmt::format("stage 2 of P-1 needs {} MB of the device's memory, and has only {}",
                                 divideUp(stageTwoBytes(engine, Method::pairing, 1), 1 << 20),
                                 allowed.memoryBytes >> 20));
  }

  void announceResume() const {
    const Bounds bounds = checkpoint_.bounds;
    const Bounds asked = request_.given.filledFrom(settings_.bounds);
    const bool differs = (asked.b1 != 0 && asked.b1 != bounds.b1) || (asked.b2 != 0 && asked.b2 != bounds.b2);
    say(fmt::format("P-1 resumes at iteration {} of {}, with B1={} and B2={}{}", checkpoint_.position(),
                    checkpoint_.length(), bounds.b1, bounds.b2,
                    differs ? ", as it began: -B1 and -B2 are for new jobs" : ""));
  }

  void startGcd(std::optional<BackgroundTask<Factors>>& gcd, const State& state) const {
    gcd.emplace(
        [state, known = request_.knownFactors, bounds = checkpoint_.bounds](const std::stop_token& stop) {
          return newFactors(state.gathered(), known, bounds, stop);
        });
  }

  // It runs beside stage 2, which a factor makes pointless unless its bound was asked for.
  void startStageOneGcd() {
    if (stageOneGcd_ || !checkpoint_.stageOneDone() || checkpoint_.stageOneFruitless) return;
    if (request_.given.b2 != 0 || checkpoint_.bounds.b2 == checkpoint_.bounds.b1) return;
    startGcd(stageOneGcd_, {.verified = checkpoint_.state.verified});
  }

  // Its factor counts alone even if stage 2 is done by then, so that the result does not depend on timing.
  void endStageOneGcd() {
    checkpoint_.factors = stageOneGcd_->take();
    stageOneGcd_.reset();
    checkpoint_.stageOneFruitless = checkpoint_.factors.empty();
    if (checkpoint_.stageOneFruitless) return say("stage 1 of P-1 has found no factor");
    checkpoint_.bounds.b2 = checkpoint_.state.covered = checkpoint_.bounds.b1;
    checkpoint_.stageTwoSquarings = 0;
  }

  // False after a stop. The state is on disk already.
  bool runLastGcd(const Workbench& bench) {
    say("the GCD that ends P-1 runs on the CPU");
    std::optional<BackgroundTask<Factors>> gcd;
    startGcd(gcd, checkpoint_.state);
    startStageOneGcd();
    if (!gcd->waitOffDevice(bench) || (stageOneGcd_ && !stageOneGcd_->wait(bench.stopRequested))) {
      saveAtStop();
      return false;
    }
    checkpoint_.factors = gcd->take();
    if (!stageOneGcd_) return true;
    const Factors ofBothStages = checkpoint_.factors;
    endStageOneGcd();
    if (checkpoint_.stageOneFruitless) checkpoint_.factors = ofBothStages;
    return true;
  }

  void saveInBackground() {
    checkpoint_.savedAt = secondsSince1970();
    writes_.add([this, checkpoint = checkpoint_] {
      try {
        generations_.save(fileOf(checkpoint));
      } catch (const FileError& error) {
        site_.log.error(
            fmt::format("iteration {} of P-1 on {} is not saved: {}. The earlier checkpoints are kept",
                        checkpoint.position(), request_.exponent, error.what()));
      }
    });
  }

  void saveAtStop() {
    writes_.finish();
    checkpoint_.savedAt = secondsSince1970();
    generations_.save(fileOf(checkpoint_));
    say(fmt::format("P-1 stopped and saved at iteration {}", checkpoint_.position()));
  }

  Request request_;
  Prospect prospect_;
  TaskSite site_;
  Settings settings_;
  Generations generations_;
  Checkpoint checkpoint_;
  std::optional<u64> limit_;  // of -iters, which a pause does not renew
  std::optional<BackgroundTask<Factors>> stageOneGcd_;
  WriteQueue writes_;
};

}  // namespace

std::unique_ptr<Task> openTask(const Request& request, Prospect prospect, const TaskSite& site) {
  return std::make_unique<Pm1Task>(request, prospect, site);
}

}  // namespace gpuowl::pm1
