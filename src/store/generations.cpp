#include "store/generations.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view goodSuffix = ".ckpt";
constexpr std::string_view damagedSuffix = ".damaged";
constexpr size_t numberDigits = 6;

struct Generation {
  std::string series;
  i64 number = 0;
  fs::path path;

  bool damaged() const { return path.extension() == damagedSuffix; }
  // What a kill left of a write by release 1.0.
  bool partial() const { return path.extension() == ".tmp"; }
  bool good() const { return !damaged() && !partial(); }
};

// Factoring's version 1 had two files without numbers: SERIES.ckpt, and before it SERIES.previous.
std::optional<Generation> generationOf(const fs::path& path) {
  const std::string name = path.filename().string();
  const std::string stem = name.substr(0, name.find('.'));
  std::string_view suffix = std::string_view(name).substr(stem.size());
  while (suffix.ends_with(damagedSuffix)) suffix.remove_suffix(damagedSuffix.size());
  if (suffix == ".previous") return Generation{stem, -2, path};
  if (suffix != goodSuffix && suffix != ".ckpt.tmp") return std::nullopt;

  const size_t dash = stem.rfind('-');
  const std::string_view digits = dash == std::string::npos ? "" : std::string_view(stem).substr(dash + 1);
  u32 number = 0;
  if ((digits.size() >= numberDigits || dash == stem.find('-')) && parseField(digits, number)) {
    return Generation{stem.substr(0, dash), number, path};
  }
  return Generation{stem, -1, path};
}

// Newest first.
std::vector<Generation> generationsOf(const fs::path& folder, const std::string& series) {
  std::vector<Generation> files;
  for (const fs::path& path : listFolder(folder)) {
    std::optional<Generation> file = generationOf(path);
    if (file && file->series == series) files.push_back(*std::move(file));
  }
  std::ranges::sort(files, std::greater(), &Generation::number);
  return files;
}

std::string allDamaged(const fs::path& folder, const std::string& series) {
  return fmt::format(
      "every checkpoint '{}*' is damaged. Put a good one there, or move them away to start from the "
      "beginning",
      (folder / series).lexically_normal().string());
}

}  // namespace

Generations::Generations(JobFolder& folder, std::string series, Log log)
    : folder_(folder), series_(std::move(series)), log_(std::move(log)) {}

bool Generations::load(u64 sizeLimit, const std::function<void(Bytes)>& parse) {
  bool damaged = false;
  for (const Generation& file : generationsOf(folder_.path(), series_)) {
    damaged |= !file.partial();
    if (!file.good()) continue;
    try {
      parse(readFileStart(file.path, std::min(File::openToRead(file.path).size(), sizeLimit)));
      loadedNumber_ = file.number;
      return true;
    } catch (const DamagedCheckpoint& error) {
      setAside(file.path, error.what());
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot resume from '{}': {}", file.path.string(), error.what()));
    }
  }
  if (damaged) throw RunError(allDamaged(folder_.path(), series_));
  return false;
}

void Generations::disown(std::string_view reason) {
  for (const Generation& file : generationsOf(folder_.path(), series_)) {
    if (file.good() && file.number >= loadedNumber_) setAside(file.path, reason);
  }
  loadedNumber_ = 0;
}

void Generations::setAside(const fs::path& file, std::string_view reason) const {
  fs::path aside = fs::path(file) += damagedSuffix;
  while (fs::exists(aside)) aside += damagedSuffix;
  folder_.move(file, aside);
  log_.error(fmt::format("the checkpoint '{}' is damaged: {}. It is set aside as '{}'", file.string(), reason,
                         aside.filename().string()));
}

void Generations::save(Bytes file, u32 kept) const {
  const std::vector<Generation> older = generationsOf(folder_.path(), series_);
  const i64 number = 1 + (older.empty() ? 0 : std::max<i64>(older.front().number, 0));
  folder_.write(folder_.path() / fmt::format("{}-{:0{}}{}", series_, number, numberDigits, goodSuffix),
                {file});
  u32 count = 1;
  try {
    for (const Generation& each : older) {
      if (each.good() ? ++count > kept : each.partial()) folder_.remove(each.path);
    }
  } catch (const FileError&) {
    // The next save tries again.
  }
}

void Generations::retire(const std::string& keptName, bool keepAll) const {
  std::vector<Generation> files = generationsOf(folder_.path(), series_);
  // While any file is left, the finished one is too: no kill or power cut reopens the job.
  std::ranges::sort(files, {}, [](const Generation& file) { return std::pair(file.good(), file.number); });
  for (const Generation& file : files) {
    if (file.damaged() || (keepAll && file.good())) {
      folder_.keep(file.path, keptName);
    } else {
      folder_.remove(file.path);
    }
    syncFolder(folder_.path());
  }
}

std::vector<std::string> Generations::seriesIn(const fs::path& folder, std::string_view prefix) {
  std::set<std::string> series;
  for (const fs::path& path : listFolder(folder)) {
    const std::optional<Generation> file = generationOf(path);
    if (file && !file->partial() && file->series.starts_with(prefix)) series.insert(file->series);
  }
  return {series.begin(), series.end()};
}

std::optional<std::string> Generations::peek(const fs::path& folder, const std::string& series,
                                             const std::function<void(Bytes, u64)>& parse) {
  std::string problem = allDamaged(folder, series);
  for (const Generation& file : generationsOf(folder, series)) {
    if (!file.good()) continue;
    try {
      File input = File::openToRead(file.path);
      std::vector<u8> start(std::min<u64>(input.size(), checkpointHeaderLimit));
      start.resize(input.read(start));
      parse(start, input.size());
      return std::nullopt;
    } catch (const DamagedCheckpoint&) {
      // The one before it will do.
    } catch (const InputError& error) {
      return fmt::format("cannot resume from '{}': {}", file.path.string(), error.what());
    } catch (const FileError& error) {
      // Unless a running job has just removed it, an older one would tell of a state that is past.
      if (error.code != std::errc::no_such_file_or_directory) throw;
    }
  }
  return problem;
}

}  // namespace gpuowl
