#include "store/job_folder.h"

#include <fmt/core.h>

#include <chrono>
#include <random>

#include "base/files.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view lockName = "lock";
constexpr std::string_view draftSuffix = ".draft";

// isLocked() takes a free lock for an instant, and a holder that leaves removes its empty folder.
// Neither should turn a newcomer away.
std::optional<File> lockFolder(const fs::path& folder) {
  for (u32 triesLeft = 5; triesLeft > 0; --triesLeft) {
    try {
      createFolders(folder);
      if (std::optional<File> lock = File::tryLock(folder / lockName)) return lock;
    } catch (const FileError& error) {
      if (error.code != std::errc::no_such_file_or_directory || triesLeft == 1) throw;
    }
    sleepFor(std::chrono::milliseconds(5));
  }
  return std::nullopt;
}

}  // namespace

JobFolder::JobFolder(fs::path workFolder, const std::string& name, FolderClaim claim)
    : workFolder_(std::move(workFolder)), path_(workFolder_ / name), claim_(std::move(claim)) {
  if (claim_.takenOver) tryRemove(path_ / lockName);
  lock_ = lockFolder(path_);
  if (!lock_) throw ExponentBusy(fmt::format("another process or worker is at work in '{}'", path_.string()));
  // An earlier holder may be suspended in write(), past its last look at the claim. Now its rename fails.
  for (const fs::path& file : listFolder(path_)) {
    if (file.extension() == draftSuffix) removePath(file);
  }
}

JobFolder::~JobFolder() {
  try {
    if (!lock_ || !claim_.held()) return;
  } catch (const FileError&) {
    return;
  }
  tryRemove(path_ / lockName);
  lock_.reset();
  removeEmptyFolder(path_);
}

bool JobFolder::isLocked(const fs::path& folder) {
  std::error_code ignored;
  try {
    return fs::exists(folder / lockName, ignored) && !File::tryLock(folder / lockName);
  } catch (const FileError&) {
    return false;  // a reader without the right to write cannot tell
  }
}

void JobFolder::requireOurs() {
  const std::scoped_lock guard(mutex_);
  if (!lock_ || !claim_.held()) throw ClaimLost();
  std::error_code error;
  if (fs::exists(path_ / lockName, error) || error) return;
  lock_ = lockFolder(path_);
  if (!lock_) throw ClaimLost();
}

void JobFolder::write(const fs::path& file, std::initializer_list<Bytes> parts) {
  requireOurs();
  createFolders(file.parent_path());
  // Elsewhere nothing would clear away the drafts that kills leave, so there each file has only one.
  const std::string mark = file.parent_path() == path_ ? fmt::format(".{:08x}", std::random_device()()) : "";
  const fs::path draft = fs::path(file) += mark + std::string(draftSuffix);
  try {
    {
      File output = File::create(draft);
      for (const Bytes part : parts) output.write(part);
      output.sync();
    }
    move(draft, file);
  } catch (const std::exception&) {
    tryRemove(draft);
    throw;
  }
}

void JobFolder::move(const fs::path& from, const fs::path& to) {
  requireOurs();
  createFolders(to.parent_path());
  moveDurably(from, to);
}

void JobFolder::remove(const fs::path& path) {
  requireOurs();
  std::error_code ignored;
  if (!isLink(path) || !fs::is_directory(path, ignored)) return removePath(path);
  for (const fs::path& file : listFolder(path)) removePath(file);
}

void JobFolder::keep(const fs::path& file, const std::string& name) {
  const fs::path first = keptFolder(name) / file.filename();
  fs::path target = first;
  std::error_code ignored;
  for (u32 copy = 2; fs::exists(target, ignored); ++copy)
    target = fs::path(first) += fmt::format(".{}", copy);
  move(file, target);
}

}  // namespace gpuowl
