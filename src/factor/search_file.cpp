#include "factor/search_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "store/checked_header.h"
#include "store/exponent_lock.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr HeaderFormat searchFormat{"gpuowl-factoring", 1};

void forEachSearchField(auto& state, auto visit) {
  visit("exponent", state.job.exponent);
  visit("low-bits", state.job.lowBits);
  visit("high-bits", state.job.highBits);
  visit("bits", state.bits);
  visit("class", state.position.residue);
  visit("done-in-class", state.position.done);
  visit("factors", state.factors);
  visit("mhz-days-per-day", state.mhzDaysPerDay);
  visit("saved-at", state.savedAt);
  visit("finished", state.finished);
}

fs::path searchPath(const fs::path& workFolder, const FactorJob& job, std::string_view suffix) {
  return exponentFolder(workFolder, job.exponent) /
         fmt::format("tf-{}-{}{}", job.lowBits, job.highBits, suffix);
}

// Throws as takeCheckedHeader() does.
SearchState readSearchState(const fs::path& path) {
  std::vector<u8> content(checkpointHeaderLimit);
  content.resize(File::openToRead(path).read(content));
  Bytes rest = content;
  SearchState state;
  takeCheckedHeader(rest, searchFormat, [&](auto visit) { forEachSearchField(state, visit); });
  const FactorJob& job = state.job;
  if (!rest.empty() || job.exponent < 2 || state.bits <= job.lowBits || state.bits > job.highBits ||
      job.highBits > mostFactorBits || state.position.residue > classModulus) {
    throw DamagedCheckpoint("it contradicts itself");
  }
  return state;
}

fs::path setAsidePath(fs::path path) { return path += ".damaged"; }

}  // namespace

SearchFile::SearchFile(const fs::path& workFolder, FactorJob job)
    : job_(job),
      newest_(searchPath(workFolder, job, ".ckpt")),
      previous_(searchPath(workFolder, job, ".previous")) {}

std::optional<SearchState> SearchFile::load(const Log& log) const {
  for (const fs::path& path : {newest_, previous_}) {
    if (!fs::exists(path)) continue;
    try {
      SearchState state = readSearchState(path);
      if (state.job != job_) throw DamagedCheckpoint("it belongs to another search");
      return state;
    } catch (const DamagedCheckpoint& error) {
      moveDurably(path, setAsidePath(path));
      log.error(fmt::format("'{}' is damaged and was set aside: {}", path.string(), error.what()));
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot resume from '{}': {}", path.string(), error.what()));
    }
  }
  if (fs::exists(setAsidePath(newest_)) || fs::exists(setAsidePath(previous_))) {
    throw RunError(
        fmt::format("this search has only damaged checkpoints. Move the .damaged files out of '{}' to "
                    "start it again",
                    newest_.parent_path().string()));
  }
  return std::nullopt;
}

void SearchFile::save(const SearchState& state) const {
  if (fs::exists(newest_)) renamePath(newest_, previous_);
  const std::string text = checkedHeader(searchFormat, [&](auto visit) { forEachSearchField(state, visit); });
  replaceFile(newest_, {asBytes(text)});
}

// The newest goes last, since it alone says that the search is finished.
void SearchFile::remove() const {
  for (const fs::path& path : {setAsidePath(previous_), setAsidePath(newest_), previous_, newest_})
    removePath(path);
  syncFolder(newest_.parent_path());
}

std::vector<SearchState> listSearchStates(const fs::path& workFolder) {
  std::vector<SearchState> states;
  for (const fs::path& folder : listFolder(workFolder)) {
    if (folder.filename().string().find_first_not_of("0123456789") != std::string::npos) continue;
    // In order of name, which puts each newest file just before the previous one.
    for (const fs::path& path : listFolder(folder)) {
      if (!path.filename().string().starts_with("tf-")) continue;
      try {
        SearchState state = readSearchState(path);
        const bool inPlace = path == searchPath(workFolder, state.job, ".ckpt") ||
                             path == searchPath(workFolder, state.job, ".previous");
        if (inPlace && (states.empty() || states.back().job != state.job)) states.push_back(std::move(state));
      } catch (const std::runtime_error&) {
        continue;  // Damaged, or just renamed by the running search.
      }
    }
  }
  std::ranges::stable_sort(states, {}, [](const SearchState& state) { return state.job.exponent; });
  return states;
}

}  // namespace gpuowl
