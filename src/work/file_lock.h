// The FILE.lck convention of GIMPS programs, made safe against kills and across machines (docs/gimps.md).
//
// Whoever creates FILE.lck has FILE. Other programs leave it empty, and such a lock is never broken. Ours
// holds "HOST BOOT PROCESS" and is renewed while it is held, so that it can be broken when its holder is
// dead. It is written under another name, the draft, and then linked into place: a kill cannot leave it
// empty. The system's own lock on the draft lets only one thread of a machine try, or break, at a time.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/log.h"
#include "base/system.h"

namespace gpuowl {

// A stop was requested while waiting for a lock.
struct WaitStopped : std::exception {};

class FileLock {
 public:
  static constexpr std::chrono::seconds renewalInterval{10};
  // Another machine's lock is dead if it was not renewed for so long, by the file server's clock.
  static constexpr std::chrono::seconds lease{300};

  // Null if a living holder has it. Throws FileError.
  static std::unique_ptr<FileLock> tryTake(const std::filesystem::path& file, const Log& log);
  // Waits, and says so if it takes long. Throws WaitStopped or FileError.
  static std::unique_ptr<FileLock> take(const std::filesystem::path& file, const Log& log,
                                        const std::stop_token& stop);
  // When the lock was last renewed, if another machine holds it.
  static std::optional<std::filesystem::file_time_type> remoteRenewal(const std::filesystem::path& file);

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // False once another machine has taken this process for dead, as after a long suspension.
  bool held();
  // What the latest renewal found of that, without asking the file system.
  bool lost() const { return lost_; }

 private:
  FileLock(const std::filesystem::path& file, File draft);
  bool clearTheWay(const Log& log);
  bool create();
  void keepRenewing(File file, const std::stop_token& stop);

  std::filesystem::path path_;
  std::filesystem::path draftPath_;
  File draft_;
  std::atomic<bool> lost_ = false;
  std::jthread renewer_;
};

}  // namespace gpuowl
