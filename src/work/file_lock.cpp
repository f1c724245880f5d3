#include "work/file_lock.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <sstream>
#include <utility>

#include "base/files.h"
#include "base/hash.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

struct Holder {
  std::string host;
  std::string boot;
  u32 process = 0;

  bool operator==(const Holder&) const = default;
};

const Holder& thisProcess() {
  const auto word = [](std::string text) {
    std::ranges::replace(text, ' ', '_');
    return text.empty() ? "unknown" : text;
  };
  static const Holder holder{word(hostName()), word(bootId()), processId()};
  return holder;
}

// Nothing for another program's lock. Throws FileError.
std::optional<Holder> readHolder(const fs::path& path) {
  std::array<u8, 512> start{};
  const size_t size = File::openToRead(path).read(start);
  std::istringstream text{std::string(asText(std::span(start).first(size)))};
  Holder holder;
  if (text >> holder.host >> holder.boot >> holder.process) return holder;
  return std::nullopt;
}

// Nothing also for a lock that is gone, or unreadable.
std::optional<Holder> knownHolder(const fs::path& path) {
  try {
    return readHolder(path);
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::optional<fs::file_time_type> modifiedAt(const fs::path& path) {
  std::error_code error;
  const fs::file_time_type time = fs::last_write_time(path, error);
  return error ? std::nullopt : std::optional(time);
}

fs::path lockPathOf(const fs::path& file) { return fs::path(file) += ".lck"; }

fs::path draftPathOf(const fs::path& lock, const Holder& holder) {
  return fs::path(lock) += fmt::format(".{:08x}", crc32Of({asBytes(holder.host)}));
}

// The caller has just made or locked `draft`, so no other thread of this process holds the lock.
bool isDead(const Holder& holder, const fs::path& lock, const fs::path& draft) {
  const Holder& self = thisProcess();
  if (holder.host != self.host) {
    const auto now = modifiedAt(draft);
    const auto renewed = modifiedAt(lock);
    return now && renewed && *now - *renewed > FileLock::lease;
  }
  // The last test sees through a process number that is in use again.
  std::error_code ignored;
  return holder.boot != self.boot || holder.process == self.process || !processIsAlive(holder.process) ||
         fs::equivalent(lock, draft, ignored);
}

}  // namespace

std::unique_ptr<FileLock> FileLock::tryTake(const fs::path& file, const Log& log) {
  std::optional<File> draft = File::tryLock(draftPathOf(lockPathOf(file), thisProcess()));
  if (!draft) return nullptr;
  std::unique_ptr<FileLock> lock(new FileLock(file, std::move(*draft)));
  return lock->clearTheWay(log) && lock->create() ? std::move(lock) : nullptr;
}

std::unique_ptr<FileLock> FileLock::take(const fs::path& file, const Log& log, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  bool said = false;
  for (auto pause = 1ms, waited = 0ms;; waited += pause, pause = std::min(2 * pause, 100ms)) {
    if (std::unique_ptr<FileLock> lock = tryTake(file, log)) return lock;
    if (stop.stop_requested()) throw WaitStopped();
    if (waited > 2s && !std::exchange(said, true)) {
      log.write(fmt::format("waiting for '{}'; if it is empty and no other program is running, delete it",
                            lockPathOf(file).string()));
    }
    std::this_thread::sleep_for(pause);
  }
}

std::optional<fs::file_time_type> FileLock::remoteRenewal(const fs::path& file) {
  const std::optional<Holder> holder = knownHolder(lockPathOf(file));
  return holder && holder->host != thisProcess().host ? modifiedAt(lockPathOf(file)) : std::nullopt;
}

FileLock::FileLock(const fs::path& file, File draft)
    : path_(lockPathOf(file)), draftPath_(draftPathOf(path_, thisProcess())), draft_(std::move(draft)) {}

FileLock::~FileLock() {
  renewer_ = {};
  if (knownHolder(path_) == thisProcess()) tryRemove(path_);
  tryRemove(draftPath_);
}

bool FileLock::held() {
  try {
    if (readHolder(path_) != thisProcess()) lost_ = true;
  } catch (const FileError& error) {
    if (error.code != std::errc::no_such_file_or_directory) throw;
    lost_ = true;
  }
  return !lost_;
}

bool FileLock::clearTheWay(const Log& log) {
  if (!modifiedAt(path_)) return true;
  const std::optional<Holder> holder = knownHolder(path_);
  if (!holder || !isDead(*holder, path_, draftPath_)) return false;

  // Another machine may be breaking it too, and be quicker. So look again at what was taken away.
  const fs::path broken = fs::path(draftPath_) += ".broken";
  try {
    renamePath(path_, broken);
  } catch (const FileError& error) {
    if (error.code != std::errc::no_such_file_or_directory) throw;
    return false;
  }
  if (readHolder(broken) != holder) {
    renamePath(broken, path_);
    return false;
  }
  tryRemove(broken);
  if (holder->host != thisProcess().host) tryRemove(draftPathOf(path_, *holder));
  log.write(fmt::format("took over '{}' from process {} on {}, which is gone", path_.string(),
                        holder->process, holder->host));
  return true;
}

bool FileLock::create() {
  const auto sign = [](File& file) {
    const Holder& self = thisProcess();
    file.write(asBytes(fmt::format("{} {} {}\n", self.host, self.boot, self.process)));
    file.sync();
  };
  draft_.truncate(0);
  sign(draft_);
  try {
    if (!linkExclusively(draftPath_, path_)) return false;
  } catch (const FileError& error) {
    // FAT and some network file systems have no links.
    if (error.code != std::errc::operation_not_permitted && error.code != std::errc::not_supported) throw;
    std::optional<File> file = File::createExclusively(path_);
    if (!file) return false;
    try {
      sign(*file);
    } catch (const FileError&) {
      tryRemove(path_);
      throw;
    }
  }
  renewer_ = std::jthread([this, file = File::openToAppend(path_)](const std::stop_token& stop) mutable {
    keepRenewing(std::move(file), stop);
  });
  return true;
}

// A write makes the file server stamp its own time, and through the open file it cannot reach the lock of a
// successor.
void FileLock::keepRenewing(File file, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, renewalInterval, [&] { return stop.stop_requested(); })) {
    try {
      if (!held()) return;
      file.write(asBytes(" "));
      file.sync();
    } catch (const FileError&) {
      // The lease leaves room for many more tries.
    }
  }
}

}  // namespace gpuowl
