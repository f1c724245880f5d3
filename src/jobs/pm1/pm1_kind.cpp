#include "jobs/pm1/pm1_kind.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/lengths.h"
#include "jobs/kinds.h"
#include "jobs/pm1/economy.h"
#include "jobs/pm1/task.h"
#include "run/known_factors.h"
#include "store/generations.h"
#include "work/text.h"

namespace gpuowl::pm1 {

namespace {

u64 parseBound(std::string_view text, std::string_view name) {
  const std::optional<u64> bound = toNumber<u64>(text);
  if (!bound) throw InputError(fmt::format("{} must be a whole number, not {}", name, excerpt(text)));
  return *bound;
}

Bounds checkedBounds(u64 b1, u64 b2) {
  const auto require = [](std::string_view name, u64 bound, u32 most) {
    if (bound == 0 || (leastB1 <= bound && bound <= most)) return;
    throw InputError(fmt::format("{} must be from {} to {}, not {}", name, leastB1, most, bound));
  };
  require("B1", b1, largestB1);
  require("B2", b2, largestB2);
  if (b2 != 0 && b2 < b1) {
    throw InputError(fmt::format("B2={} is below B1={}; B2 equal to B1 leaves out stage 2", b2, b1));
  }
  return {static_cast<u32>(b1), static_cast<u32>(b2)};
}

Bounds boundsOf(const BoundsPrefix& prefix) {
  return checkedBounds(prefix.b1.value_or(0), prefix.b2.value_or(0));
}

// Before a device is open: with the usual costs, and a card of 8 GB.
Economy usualEconomy(u32 exponent, Prospect prospect) {
  return {exponent, static_cast<double>(prospect.factoredBits), prospect.testsSaved * exponent, {100}};
}

class Pm1Job : public Job {
 public:
  Pm1Job(Request request, Prospect prospect) : request_(std::move(request)), prospect_(prospect) {}

  u32 exponent() const override { return request_.exponent; }
  std::unique_ptr<Task> open(const TaskSite& site) const override {
    return openTask(request_, prospect_, site);
  }

  std::string name() const override {
    std::string text = fmt::format("P-1 {}", exponent());
    for (const mpz_class& factor : request_.knownFactors) text += '/' + factor.get_str();
    if (request_.given.b1 != 0) text += fmt::format(" B1={}", request_.given.b1);
    if (request_.given.b2 != 0) text += fmt::format(" B2={}", request_.given.b2);
    return text;
  }

  Effort effort() const override {
    const Economy economy = usualEconomy(exponent(), prospect_);
    return {exponent(), economy.cost(economy.bestBounds(request_.given))};
  }

  void requireRunnable(const JobSettings& settings) const override {
    requireUsable(exponent(), settings.engine.length, settings.engine.type);
    const auto [b1, b2] = request_.given.filledFrom(settings.of<Settings>().bounds);
    checkedBounds(b1, b2);
    if (exponent() == 2) throw InputError("2^2-1 is 3, the base of P-1 itself");
    requireTrueFactors(exponent(), request_.knownFactors);
  }

  // The headers of gpuowl 6's saves, of which AutoPrimeNet reads the counts. It measures stage 2 in 2880ths.
  std::optional<ProgressNote> progressNote(Layout layout, const TaskProgress& progress) const override {
    if (layout != Layout::gpuowl || progress.stageDone == 0) return std::nullopt;
    const std::filesystem::path folder = progressFolderName(exponent());
    const auto [b1, b2] = request_.given;
    const std::string line = stageText(exponent(), progress);
    if (progress.stage == 2) {
      return ProgressNote{folder / fmt::format("{}.p2.owl", exponent()),
                          fmt::format("OWL P2 1 {} {} {} 0 2880 {}", exponent(), b1, b2,
                                      2880 * progress.stageDone / progress.stageLength),
                          line};
    }
    const double seconds = progress.wholeSeconds() * progress.fraction;
    return ProgressNote{
        folder / fmt::format("{}-{}-{}.p1", exponent(), b1, progress.stageDone),
        fmt::format("OWL P1 1 {} {} {} {}", exponent(), b1, progress.stageDone, progress.stageLength),
        fmt::format("{} {:.0f} us/it", line, 1e6 * seconds / static_cast<double>(progress.stageDone))};
  }

  bool isAnsweredBy(const Json& result) const override {
    const Json known = decimalTexts(request_.knownFactors);
    const Json reported = result.value("known-factors", Json::array());
    const Json b1 = result.value("b1", Json());
    const auto [givenB1, givenB2] = request_.given;
    const bool hasB2 = givenB2 == 0 || result.value("b2", b1) == givenB2;
    return result.value("worktype", Json()) == "P-1" && (givenB1 == 0 || b1 == givenB1) && hasB2 &&
           std::is_permutation(known.begin(), known.end(), reported.begin(), reported.end());
  }

 private:
  Request request_;
  Prospect prospect_;
};

JobPointer jobFor(Request request, double factoredBits, double testsSaved) {
  return std::make_shared<Pm1Job>(std::move(request), Prospect{static_cast<u32>(factoredBits), testsSaved});
}

// gpuowl 6 also wrote the exponent alone, with or without the last two fields.
JobPointer parsePfactor(const LineFields& line) {
  const size_t count = line.fields.size();
  if (count != 1 && count != 3) line.requireCount(6, 6, "[ID,]1,2,P,-1,BITS,TESTS SAVED[,\"FACTORS\"]");
  const u32 exponent = count == 6 ? line.mersenneExponent() : line.exponent(0);
  const double saved = count == 1 ? 0 : line.testsSaved(count - 1);
  return jobFor({exponent, boundsOf(line.bounds), line.knownFactors},
                count == 1 ? usualFactoredBits(exponent) : line.trialBits(count - 2), saved == 0 ? 1 : saved);
}

SavedJob summaryOf(const Checkpoint& checkpoint) {
  const u64 position = checkpoint.position();
  const auto [b1, b2] = checkpoint.bounds;
  const std::string stage = checkpoint.stagesDone()     ? "GCD"
                            : checkpoint.stageOneDone() ? "stage 2"
                                                        : "stage 1";
  const ErrorCounts& errors = checkpoint.history.errors;
  Json details = {
      {"b1", b1}, {"b2", b2}, {"stage", stage}, {"iteration", position}, {"iterations", checkpoint.length()}};
  for (const auto& [name, count] : errors.named()) details["errors"][name] = count;
  return {.job = jobFor(checkpoint.request, checkpoint.factoredBits, 1),
          .id = checkpoint.id,
          .finished = checkpoint.finished,
          .progress = checkpoint.progressAt(position),
          .savedAt = checkpoint.savedAt,
          .detailText = fmt::format("B1={}, B2={}, in {}, errors {}", b1, b2,
                                    checkpoint.stagesDone() ? "the GCD" : stage, errors.total()),
          .detailJson = details.dump()};
}

class Pm1Kind : public WorkKind {
 public:
  std::string_view name() const override { return "P-1"; }
  std::vector<std::string_view> keywords() const override { return {"Pfactor", "Pminus1"}; }

  Assignment parse(const LineFields& line) const override {
    if (line.keyword == "PFACTOR") return {parsePfactor(line)};
    line.requireCount(6, 8, "[ID,]1,2,P,-1,B1,B2[,BITS[,B2 START]][,\"FACTORS\"]");
    const u32 exponent = line.mersenneExponent();
    if (line.bounds.b1 || line.bounds.b2)
      throw InputError("a Pminus1 line has its bounds, and takes no prefix");
    Bounds bounds = parseBounds(line.fields[4], line.fields[5]);
    if (bounds.b1 == 0) throw InputError("a Pminus1 line needs a B1; a Pfactor line leaves it open");
    // As in Prime95.
    if (bounds.b2 == 0) bounds.b2 = static_cast<u32>(std::min<u64>(u64{100} * bounds.b1, largestB2));
    // Stage 2 starts at B1 all the same, since the result vouches for all up to B2.
    if (line.fields.size() == 8) parseBound(line.fields[7], "the start of stage 2");
    const double factoredBits = line.fields.size() > 6 ? line.trialBits(6) : usualFactoredBits(exponent);
    return {jobFor({exponent, bounds, line.knownFactors}, factoredBits, 1)};
  }

  std::vector<SavedJob> saved(const std::filesystem::path& jobFolder) const override {
    std::vector<SavedJob> jobs;
    for (const std::string& series : Generations::seriesIn(jobFolder, seriesPrefix)) {
      const std::optional<std::string> problem = Generations::peek(
          jobFolder, series,
          [&](Bytes start, u64 size) { jobs.push_back(summaryOf(parseHeader(start, size, series))); });
      if (problem) jobs.push_back({.problem = *problem});
    }
    return jobs;
  }

  // What has begun is finished, and bounds on the line are an order.
  Preliminary preliminary(const Assignment& line, const JobSettings& /*settings*/,
                          const std::filesystem::path& workFolder) const override {
    const FactoringWish& wish = *line.wish;
    const u32 exponent = line.job->exponent();
    const auto savedAs = [&](const Job& job) {
      for (const SavedJob& saved : savedJobs(workFolder, job.folderName(), allKinds())) {
        if (saved.job && saved.job->name() == job.name()) return std::optional(saved.progress.fraction);
      }
      return std::optional<double>();
    };
    const double shareDone = savedAs(*line.job).value_or(0);
    const Request request = {exponent, boundsOf(wish.bounds), wish.knownFactors};
    const Prospect prospect = {static_cast<u32>(wish.trialBits), std::max(wish.testsSaved - shareDone, 0.0)};
    const JobPointer job = std::make_shared<Pm1Job>(request, prospect);
    const Economy economy = usualEconomy(exponent, prospect);
    if (exponent > 2 &&
        (request.given != Bounds() || savedAs(*job) || economy.gain(economy.bestBounds({})) > 0))
      return {job};
    const std::string since =
        shareDone == 0 ? "" : fmt::format(", with {:.1f}% of the test done", 100 * shareDone);
    return {.whyNot = fmt::format("it would take more time than it is likely to save{}", since)};
  }
};

}  // namespace

const WorkKind& kind() {
  static const Pm1Kind kind;
  return kind;
}

Bounds parseBounds(std::string_view b1, std::string_view b2) {
  return checkedBounds(parseBound(b1, "B1"), parseBound(b2, "B2"));
}

std::optional<u64> parseMemory(std::string_view text) {
  const std::string size = upperCase(text);
  const size_t digits = std::min(size.find_first_not_of("0123456789."), size.size());
  const std::string_view unit = trimmed(std::string_view(size).substr(digits));
  const double number = toNumber<double>(size.substr(0, digits), std::chars_format::fixed).value_or(-1);
  const bool giga = unit == "G" || unit == "GB";
  if (number < 0 || number > 1e9 || !(giga || unit == "M" || unit == "MB" || unit.empty())) {
    throw InputError(fmt::format("a size is written like 800M or 7.5G, unlike {}", excerpt(text)));
  }
  if (number == 0) return std::nullopt;
  return static_cast<u64>(std::ldexp(number, giga ? 30 : 20));
}

std::optional<Method> parseMethod(std::string_view text) {
  const std::string name = upperCase(text);
  if (name == "PAIRING") return Method::pairing;
  if (name == "POLYNOMIAL") return Method::polynomial;
  if (name == "AUTO") return std::nullopt;
  throw InputError(fmt::format("it takes one of auto, pairing, polynomial, not {}", excerpt(text)));
}

JobPointer parseJob(std::string_view text) {
  std::vector<std::string_view> fields = splitAtCommas(text);
  if (fields.size() > 3) throw InputError(fmt::format("the form is P[,B1[,B2]], unlike {}", excerpt(text)));
  fields.resize(3, "0");
  const u32 exponent = parseWholeNumber(fields[0], "the exponent");
  return jobFor({exponent, parseBounds(fields[1], fields[2])}, usualFactoredBits(exponent), 1);
}

}  // namespace gpuowl::pm1
