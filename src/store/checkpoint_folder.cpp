#include "store/checkpoint_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>

#include "base/files.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view goodSuffix = ".ckpt";
constexpr std::string_view damagedSuffix = ".damaged";

// Files are numbered in the order of saving, not by iteration, which a rollback lowers.
struct NumberedFile {
  u64 number;
  fs::path path;

  bool good() const { return path.extension() == goodSuffix; }
  bool damaged() const { return path.extension() == damagedSuffix; }
};

std::string_view filePrefix(TestKind kind) {
  if (kind == TestKind::lucasLehmer) return "ll-";
  return kind == TestKind::prp ? "prp-" : "cert-";
}

// Newest first, with damaged and temporary ones.
std::vector<NumberedFile> numberedFiles(const fs::path& folder, TestKind kind) {
  std::vector<NumberedFile> files;
  for (const fs::path& path : listFolder(folder)) {
    const std::string name = path.filename().string();
    if (!name.starts_with(filePrefix(kind))) continue;
    u64 number = 0;
    const auto parsed =
        std::from_chars(name.data() + filePrefix(kind).size(), name.data() + name.size(), number);
    if (parsed.ec == std::errc() && std::string_view(parsed.ptr).starts_with(goodSuffix)) {
      files.push_back({number, path});
    }
  }
  std::ranges::sort(files, std::greater(), &NumberedFile::number);
  return files;
}

std::vector<u8> readStart(const fs::path& path, u64 limit) {
  File file = File::openToRead(path);
  std::vector<u8> bytes(std::min(file.size(), limit));
  bytes.resize(file.read(bytes));
  return bytes;
}

std::optional<Checkpoint> newestHeader(const fs::path& folder, TestKind kind) {
  for (const NumberedFile& file : numberedFiles(folder, kind)) {
    try {
      if (file.good()) return parseCheckpointHeader(readStart(file.path, checkpointHeaderLimit));
    } catch (const std::runtime_error&) {
      // Damaged, or just removed by the running test: the one before it will do.
    }
  }
  return std::nullopt;
}

}  // namespace

CheckpointFolder::CheckpointFolder(fs::path workFolder, u32 exponent, TestKind kind, u32 generations, Log log)
    : workFolder_(std::move(workFolder)),
      folder_(exponentFolder(workFolder_, exponent)),
      exponent_(exponent),
      kind_(kind),
      generations_(generations),
      log_(std::move(log)),
      lock_(folder_) {}

std::optional<Checkpoint> CheckpointFolder::load() {
  for (const NumberedFile& file : numberedFiles(folder_, kind_)) {
    if (!file.good()) continue;
    try {
      Checkpoint checkpoint = parseCheckpoint(readStart(file.path, checkpointSizeLimit(exponent_)));
      if (checkpoint.record.exponent != exponent_ || checkpoint.record.kind != kind_) {
        throw DamagedCheckpoint("it belongs to another test");
      }
      loadedNumber_ = file.number;
      return checkpoint;
    } catch (const DamagedCheckpoint& error) {
      setAside(file.path, error.what());
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot resume from '{}': {}", file.path.string(), error.what()));
    }
  }
  if (std::ranges::any_of(numberedFiles(folder_, kind_), &NumberedFile::damaged)) {
    throw RunError(
        fmt::format("every checkpoint in '{}' is damaged. Put a good one there, or move the {} files away to "
                    "start from the beginning",
                    folder_.string(), damagedSuffix));
  }
  return std::nullopt;
}

void CheckpointFolder::disown(std::string_view reason) {
  for (const NumberedFile& file : numberedFiles(folder_, kind_)) {
    if (file.good() && file.number >= loadedNumber_) setAside(file.path, reason);
  }
  loadedNumber_ = 0;
}

void CheckpointFolder::setAside(const fs::path& file, std::string_view reason) const {
  fs::path aside = fs::path(file) += damagedSuffix;
  while (fs::exists(aside)) aside += damagedSuffix;
  moveDurably(file, aside);
  log_.error(fmt::format("{} checkpoint '{}' is damaged: {}. It is set aside as '{}'", exponent_,
                         file.string(), reason, aside.filename().string()));
}

void CheckpointFolder::save(const Checkpoint& checkpoint) const {
  const std::vector<NumberedFile> older = numberedFiles(folder_, kind_);
  const u64 number = older.empty() ? 1 : older.front().number + 1;
  writeCheckpoint(folder_ / fmt::format("{}{:06}{}", filePrefix(kind_), number, goodSuffix), checkpoint);
  u32 kept = 1;
  for (const NumberedFile& file : older) {
    if (file.good() ? ++kept > generations_ : !file.damaged()) tryRemove(file.path);
  }
}

fs::path CheckpointFolder::createKeptFolder(const TestRecord& record) const {
  fs::path folder =
      workFolder_ / "kept" / fmt::format("{}-{}shift{}", exponent_, filePrefix(kind_), record.startShift);
  createFolders(folder);
  return folder;
}

void CheckpointFolder::savePermanently(const Checkpoint& checkpoint) const {
  const std::string name = fmt::format("{:010}{}", checkpoint.current.iteration, goodSuffix);
  writeCheckpoint(createKeptFolder(checkpoint.record) / name, checkpoint);
}

void CheckpointFolder::keep(const fs::path& file, const TestRecord& record) const {
  const fs::path folder = createKeptFolder(record);
  fs::path target = folder / file.filename();
  for (u32 copy = 2; fs::exists(target); ++copy) {
    target = folder / fmt::format("{}.{}", file.filename().string(), copy);
  }
  moveDurably(file, target);
}

void CheckpointFolder::retire(const TestRecord& record, bool keepAll) const {
  std::vector<NumberedFile> files = numberedFiles(folder_, kind_);
  // While any file is left, the finished checkpoint is too: no kill or power cut reopens the test.
  std::ranges::sort(files, {}, [](const NumberedFile& file) { return std::pair(file.good(), file.number); });
  for (const NumberedFile& file : files) {
    if (file.damaged() || (keepAll && file.good())) {
      keep(file.path, record);
    } else {
      removePath(file.path);
    }
    syncFolder(folder_);
  }
}

std::optional<Checkpoint> readLooseCheckpoint(const fs::path& file) {
  try {
    const std::vector<u8> start = readStart(file, checkpointHeaderLimit);
    if (!isCheckpoint(start)) return std::nullopt;
    return parseCheckpoint(
        readStart(file, checkpointSizeLimit(parseCheckpointHeader(start).record.exponent)));
  } catch (const FileError& error) {
    throw InputError(error.what());
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("cannot use the checkpoint '{}': {}", file.string(), error.what()));
  }
}

std::vector<SavedTest> listSavedTests(const fs::path& workFolder) {
  std::vector<SavedTest> tests;
  for (const fs::path& folder : listFolder(workFolder)) {
    const std::string name = folder.filename().string();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    for (const TestKind kind : {TestKind::lucasLehmer, TestKind::prp, TestKind::cert}) {
      std::optional<Checkpoint> header = newestHeader(folder, kind);
      if (header && std::to_string(header->record.exponent) == name && header->record.kind == kind) {
        tests.push_back({std::move(*header), ExponentLock::isHeld(folder)});
      }
    }
  }
  std::ranges::stable_sort(tests, {}, [](const SavedTest& test) { return test.header.record.exponent; });
  return tests;
}

}  // namespace gpuowl
