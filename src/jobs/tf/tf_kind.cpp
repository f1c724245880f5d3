#include "jobs/tf/tf_kind.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/version.h"
#include "jobs/tf/factor_search.h"
#include "jobs/tf/mfaktc_save.h"
#include "jobs/tf/self_test.h"
#include "run/known_factors.h"
#include "store/foreign_save.h"
#include "work/results.h"
#include "work/text.h"

namespace gpuowl {

namespace {

// The range that was covered ends below the job's if a factor stopped the search. A factor below the range is
// a part of a composite one within it.
Result resultOf(const SearchState& state) {
  const std::vector<std::string> factors = decimalTexts(state.factors);
  Json json = {{"status", factors.empty() ? "NF" : "F"},
               {"exponent", state.job.exponent},
               {"worktype", "TF"},
               {"bitlo", state.job.lowBits},
               {"bithi", state.bits},
               {"rangecomplete", true}};
  if (!factors.empty()) json["factors"] = factors;
  json["timestamp"] = utcText(state.savedAt);
  json["checksum"] = {{"version", 1}, {"checksum", factoringChecksum(json, programVersion())}};
  const char* const found = factors.empty()       ? "no factor"
                            : factors.size() == 1 ? "the factor "
                                                  : "the factors ";
  return {.findings = json.dump(),
          .verdict = fmt::format("M( {} ) has {}{}, searched from 2^{} to 2^{}", state.job.exponent, found,
                                 fmt::join(factors, " and "), state.job.lowBits, state.bits),
          .unsafe = state.unsafe,
          .foundFactor = !factors.empty()};
}

std::vector<std::filesystem::path> usableSaves(const std::filesystem::path& workFolder,
                                               const FactorJob& job) {
  std::vector<std::filesystem::path> saves = findMfaktcSaves(workFolder, job.exponent);
  std::erase_if(saves, [&](const std::filesystem::path& save) {
    try {
      readMfaktcSave(save, job);
      return false;
    } catch (const std::runtime_error&) {
      return true;
    }
  });
  return saves;
}

class FactoringTask : public Task {
 public:
  FactoringTask(FactorJob job, const TaskSite& site)
      : job_(job), site_(site), file_(site.folder, job, site.log) {}

  Outcome run(const Workbench& bench) override {
    std::optional<SearchState> saved = file_.load();
    if (!saved) saved = import();
    SearchState state = saved.value_or(SearchState{.job = job_, .bits = job_.lowBits + 1});
    if (!state.finished) {
      if (state.unsafe) refuseIdForUnsafeState(site_);
      state.id = site_.id;
      state.unsafe |= site_.settings.unsafeSetting().has_value();
      state.wholeRange |= site_.settings.of<FactorSettings>().wholeRange;
      if (saved) {
        site_.log.write(fmt::format("{} TF resumes 2^{} to 2^{} in class {}{}", job_.exponent, state.bits - 1,
                                    state.bits, state.position.residue,
                                    state.wholeRange ? ", with -wholerange" : ""));
      }
      runSearch(state, file_, site_.settings, bench, site_.log);
    }
    return state.finished ? Outcome{resultOf(state)} : Outcome();
  }

  void retire(std::span<const JobPointer> /*queued*/) override {
    for (const auto& save : usableSaves(site_.folder.workFolder(), job_))
      site_.folder.keep(save, foreignKeptName(job_.exponent));
    file_.retire();
  }

  void abandon() override { file_.retire(); }

 private:
  // A search is short beside a test, so a save that cannot serve does not hold it up.
  std::optional<SearchState> import() const {
    for (const auto& save : findMfaktcSaves(site_.folder.workFolder(), job_.exponent)) {
      const std::string name = save.lexically_normal().string();
      SearchState state;
      try {
        state = readMfaktcSave(save, job_);
      } catch (const std::runtime_error& error) {
        site_.log.write(fmt::format("{} TF cannot go on from '{}': {}", job_.exponent, name, error.what()));
        continue;
      }
      site_.log.write(fmt::format("{} TF importing '{}'", job_.exponent, name));
      // Before a note of progress takes the file's name.
      state.savedAt = secondsSince1970();
      file_.save(state);
      return state;
    }
    return std::nullopt;
  }

  FactorJob job_;
  TaskSite site_;
  SearchFile file_;
};

class FactoringJob : public Job {
 public:
  explicit FactoringJob(FactorJob job) : job_(job) {}

  u32 exponent() const override { return job_.exponent; }
  std::string name() const override {
    return fmt::format("TF {} from 2^{} to 2^{}", job_.exponent, job_.lowBits, job_.highBits);
  }
  Effort effort() const override { return {.exponent = exponent(), .ghzDays = ghzDaysOf(job_)}; }
  void requireRunnable(const JobSettings& /*settings*/) const override { gpuowl::requireRunnable(job_); }
  std::unique_ptr<Task> open(const TaskSite& site) const override {
    return std::make_unique<FactoringTask>(job_, site);
  }

  std::optional<ProgressNote> progressNote(Layout layout, const TaskProgress& progress) const override {
    if (layout != Layout::mfaktc && layout != Layout::mfakto) return std::nullopt;
    return mfaktcProgressNote(layout, job_, progress);
  }
  std::vector<std::filesystem::path> foreignSaves(const std::filesystem::path& workFolder) const override {
    return usableSaves(workFolder, job_);
  }

  bool hasIterations() const override { return false; }

  bool isAnsweredBy(const Json& result) const override {
    const Json high = result.value("bithi", Json());
    return result.value("worktype", Json()) == "TF" && result.value("bitlo", Json()) == job_.lowBits &&
           (high == job_.highBits || (result.contains("factors") && high < job_.highBits));
  }

 private:
  FactorJob job_;
};

SavedJob summaryOf(const SearchState& state) {
  const Json details = {{"bitlo", state.job.lowBits},
                        {"bithi", state.job.highBits},
                        {"ghz-days-per-day", state.ghzDaysPerDay()},
                        {"factors", decimalTexts(state.factors)}};
  return {.job = factoringJob(state.job),
          .id = state.id,
          .finished = state.finished,
          .progress = progressOf(state),
          .savedAt = state.savedAt,
          .detailText = fmt::format("at 2^{}, {:.1f} GHz-days a day, factors {}", state.bits,
                                    state.ghzDaysPerDay(), state.factors.size()),
          .detailJson = details.dump()};
}

class FactoringKind : public WorkKind {
 public:
  std::string_view name() const override { return "TF"; }
  std::vector<std::string_view> keywords() const override { return {"Factor"}; }

  Assignment parse(const LineFields& whole) const override {
    LineFields line = whole;
    // mfaktc takes any word in the place of the ID.
    if (line.fields.size() == 4 && !isDecimal(line.fields[0].substr(line.fields[0].starts_with('M') ? 1 : 0)))
      line.fields.erase(line.fields.begin());
    line.requireCount(3, 3, "P,LO,HI");
    return {.job = factoringJob({line.exponent(0), parseWholeNumber(line.fields[1], "the lower bit level"),
                                 parseWholeNumber(line.fields[2], "the upper bit level")}),
            .notice = line.knownFactors.empty()
                          ? ""
                          : "its known factors are ignored: all in the range are reported"};
  }

  std::vector<SavedJob> saved(const std::filesystem::path& jobFolder) const override {
    std::vector<SavedJob> jobs;
    for (const std::string& series : Generations::seriesIn(jobFolder, searchSeriesPrefix)) {
      const std::optional<std::string> problem = Generations::peek(jobFolder, series, [&](Bytes bytes, u64) {
        jobs.push_back(summaryOf(parseSearchState(bytes, jobFolder, series)));
      });
      if (problem) jobs.push_back({.problem = *problem});
    }
    return jobs;
  }

  std::string selfTestName() const override { return "trial factoring"; }
  bool selfTest(const Device& device, const std::string& compilerOptions, bool quick,
                const Log& log) const override {
    return selfTestFactoring(device, compilerOptions, quick, log);
  }
};

}  // namespace

const WorkKind& factoringKind() {
  static const FactoringKind kind;
  return kind;
}

// The empty fields are for what we do not report: other kinds of work's figures, the kernel and the system.
std::string factoringChecksum(const Json& result, std::string_view version) {
  const std::string text = fmt::format(
      "{};TF;{};;{};{};{:d};;;{};{};;;;;{}", result.at("exponent").get<u32>(),
      fmt::join(result.value("factors", std::vector<std::string>()), ","), result.at("bitlo").get<u32>(),
      result.at("bithi").get<u32>(), result.at("rangecomplete").get<bool>(), programName, version,
      result.at("timestamp").get<std::string>());
  return fmt::format("{:08X}", crc32Of({asBytes(text)}));
}

JobPointer factoringJob(FactorJob job) { return std::make_shared<FactoringJob>(job); }

}  // namespace gpuowl
