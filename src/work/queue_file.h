// The bytes of worktodo.txt, with all that users add through worktodo.add or append without taking a lock.
//
// worktodo.add is renamed before it is read, so that later lines start a new one. A writer may have opened
// either file just before it lost its name, so each stays open for a while, and what still arrives is merged.
#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <set>

#include "work/file_lock.h"

namespace gpuowl {

// The queue is no longer what was read, and nothing was written: read it again.
struct QueueChanged : RunError {
  using RunError::RunError;
};

// Throws QueueChanged if another machine has taken `lock`, which is that of `file`, for dead.
void requireUnbroken(FileLock& lock, const std::filesystem::path& file);

// Errors that every look at the queue would meet again. For use from any thread.
class Notices {
 public:
  explicit Notices(Log log) : log_(std::move(log)) {}

  void sayOnce(const std::string& message);

 private:
  Log log_;
  std::mutex mutex_;
  std::set<std::string> said_;
};

// For use from any thread. All throw FileError or QueueChanged, and InputError for a worktodo.txt that is too
// large or no text.
class QueueFile {
 public:
  QueueFile(std::filesystem::path path, LockTerms terms, Notices& notices, Log log, std::stop_token stop);

  const std::filesystem::path& path() const { return path_; }

  // As it stands; empty if there is none. It needs no lock.
  static std::string peek(const std::filesystem::path& path);
  // With the additions merged. `lock` is the file's.
  std::string read(FileLock& lock);
  // Replaces what read() gave under the same lock.
  void write(FileLock& lock, const std::string& text);
  // As of the last read(): a file of additions that may hold work could not be merged.
  bool additionsLeft() const { return additionsLeft_; }

 private:
  struct Unnamed {
    File file;
    std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  };

  void replace(FileLock& lock, const std::string& text);
  void append(FileLock& lock, std::string_view added, bool maybeAgain);
  std::optional<std::filesystem::path> takeAdditions(const std::filesystem::path& path);
  void mergeAdditions(FileLock& lock, const std::filesystem::path& path);
  void mergeLateLines(FileLock& lock);
  std::string usableText(File& file) const;

  std::filesystem::path path_;
  LockTerms terms_;
  Notices& notices_;
  Log log_;
  std::stop_token stop_;
  std::atomic<bool> additionsLeft_ = false;

  std::mutex mutex_;  // for the members below
  std::string text_;
  std::list<Unnamed> unnamed_;
  std::string lateLines_;  // read from those, but not yet written
};

}  // namespace gpuowl
