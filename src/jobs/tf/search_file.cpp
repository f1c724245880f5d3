#include "jobs/tf/search_file.h"

#include <fmt/core.h>

namespace gpuowl {

namespace {

constexpr HeaderFormat searchFormat{"gpuowl-factoring", 2};

void forEachSearchField(auto& state, auto visit) {
  visit("exponent", state.job.exponent);
  visit("low-bits", state.job.lowBits);
  visit("high-bits", state.job.highBits);
  visit("bits", state.bits);
  visit("class", state.position.residue);
  visit("done-in-class", state.position.done);
  visit("factors", state.factors);
  visit("imported-bits", state.importedBits, 2);
  visit("imported-class", state.importedClass, 2);
  visit("assignment-id", state.id, 2);
  visit("unsafe", state.unsafe, 2);
  visit("whole-range", state.wholeRange, 2);
  visit("mhz-days-per-day", state.mhzDaysPerDay);
  visit("saved-at", state.savedAt);
  visit("finished", state.finished);
}

std::string seriesOf(const FactorJob& job) {
  return fmt::format("{}{}-{}", searchSeriesPrefix, job.lowBits, job.highBits);
}

}  // namespace

SearchState parseSearchState(Bytes bytes, const std::filesystem::path& folder, const std::string& series) {
  SearchState state;
  takeCheckedHeader(bytes, searchFormat, [&](auto visit) { forEachSearchField(state, visit); });
  const FactorJob& job = state.job;
  if (!bytes.empty() || job.exponent < 2 || state.bits <= job.lowBits || state.bits > job.highBits ||
      job.highBits > mostFactorBits || std::max(state.position.residue, state.importedClass) > classModulus) {
    throw DamagedCheckpoint("it contradicts itself");
  }
  if (seriesOf(job) != series || folder.filename() != std::to_string(job.exponent)) {
    throw DamagedCheckpoint("it belongs to another search");
  }
  return state;
}

SearchFile::SearchFile(JobFolder& folder, const FactorJob& job, const Log& log)
    : folder_(folder.path()), generations_(folder, seriesOf(job), log) {}

std::optional<SearchState> SearchFile::load() {
  std::optional<SearchState> state;
  generations_.load(checkpointHeaderLimit,
                    [&](Bytes bytes) { state = parseSearchState(bytes, folder_, generations_.series()); });
  return state;
}

void SearchFile::save(const SearchState& state) const {
  generations_.save(
      asBytes(checkedHeader(searchFormat, [&](auto visit) { forEachSearchField(state, visit); })));
}

void SearchFile::retire() const {
  generations_.retire(folder_.filename().string() + '-' + generations_.series(), false);
}

}  // namespace gpuowl
