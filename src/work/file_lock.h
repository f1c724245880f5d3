// The FILE.lck convention of GIMPS programs, made safe against kills and across machines (docs/gimps.md).
//
// Whoever creates FILE.lck has FILE. Other programs leave it empty, and such a lock is never broken. Ours
// holds "HOST BOOT PROCESS" and is renewed while it is held, so that it can be broken when its holder is
// dead. The same text is first written to another file, the draft, which bears witness if a kill leaves our
// lock empty. The system's own lock on the draft lets only one thread of a machine try, or break, at a time.
// A lock that is taken from another machine stays as FILE.lck.broken-NUMBER until afterTakeover has run.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/log.h"
#include "base/system.h"

namespace gpuowl {

// A stop was requested while waiting for a lock.
struct WaitStopped : std::exception {};

class FileLock;

// A locked file is replaced through one beside it, whose name goes on with this mark.
constexpr std::string_view replacementMark = ".draft-";
// The mark, and a number that no other file has.
std::string freshSuffix(std::string_view mark);
// Those beside the file that a link leads to, with its name followed by `mark` and more.
std::vector<std::filesystem::path> filesMarked(const std::filesystem::path& path, std::string_view mark);
// An earlier holder may be suspended past its last look at the lock. After this its rename fails.
void cancelReplacements(const std::filesystem::path& file);

struct LockTerms {
  std::string host = hostName();
  // Another machine's lock is dead if it was not renewed for so long, by the file server's clock.
  std::chrono::milliseconds lease = std::chrono::minutes(5);
  // A wait for longer is worth a line in the log, and other work.
  std::chrono::milliseconds patience{2000};
  // Gets a lock that has been taken from another machine, which may be only suspended, and its file.
  std::function<void(FileLock&, const std::filesystem::path&)> afterTakeover = [](auto&, const auto&) {};
};

class FileLock {
 public:
  using Set = std::vector<std::unique_ptr<FileLock>>;
  static constexpr std::chrono::seconds renewalInterval{10};

  // Null if a living holder has it. Throws FileError.
  static std::unique_ptr<FileLock> tryTake(const std::filesystem::path& file, const Log& log,
                                           const LockTerms& terms = {});
  // All, in their order, and none of them while it waits. When its patience ends, it gives `goOn` the lock
  // that is in the way, and returns none unless that says true. Throws WaitStopped or FileError.
  static Set take(const std::vector<std::filesystem::path>& files, const Log& log, const LockTerms& terms,
                  const std::stop_token& stop, const std::function<bool(const std::filesystem::path&)>& goOn);
  // When the lock was last renewed, if another machine holds it.
  static std::optional<std::filesystem::file_time_type> remoteRenewal(const std::filesystem::path& file,
                                                                      const LockTerms& terms);

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // False once another machine has taken this process for dead, as after a long suspension.
  bool held();
  // What the latest look found of that, without asking the file system.
  bool lost() const { return lost_; }
  // It was taken from another machine, which may only be suspended.
  bool takenOver() const { return takenOver_; }

 private:
  struct Holder {
    std::string host;
    std::string boot;
    u32 process = 0;

    static Holder self(const LockTerms& terms);
    // Nothing for another program's lock. Throws FileError.
    static std::optional<Holder> of(const std::filesystem::path& path);
    // Nothing also for a file that is gone, or unreadable.
    static std::optional<Holder> ifKnown(const std::filesystem::path& path);
    std::string signature() const;
    bool operator==(const Holder&) const = default;
  };

  FileLock(const std::filesystem::path& file, Holder self, File draft);
  std::optional<Holder> witnessedHolder() const;
  bool isDead(const Holder& holder, std::chrono::milliseconds lease);
  bool clearTheWay(const Log& log, std::chrono::milliseconds lease);
  void putBack(const std::filesystem::path& broken);
  bool create();
  void keepRenewing(File file, const std::future<void>& released);

  Holder self_;
  std::filesystem::path path_;
  File draft_;
  bool keepDraft_ = true;  // it may be the witness of a lock that is still there
  bool created_ = false;
  bool takenOver_ = false;
  std::atomic<bool> lost_ = false;
  std::promise<void> released_;
  std::jthread renewer_;
};

}  // namespace gpuowl
