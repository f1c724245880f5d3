// All that the program asks of the operating system beyond the standard library. Text, as that of
// path::string(), is UTF-8 on Windows too.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "base/errors.h"
#include "base/integers.h"

namespace gpuowl {

// "cannot write 'PATH': No space left on device". Every file operation below fails with this.
struct FileError : RunError {
  FileError(std::string_view operation, const std::filesystem::path& path, std::error_code cause);
  std::error_code code;
};

std::error_code lastSystemError();

// An open regular file: anything else could block or never end, and is refused. It may be renamed or removed
// meanwhile, though on Windows a removed name can linger until the file is closed. Whole files are easier
// through base/files.h.
class File {
 public:
  enum class Opening { read, append, create, exclusive, lock, stream };

  static File openToRead(const std::filesystem::path& path);
  // Creates the file if need be.
  static File openToAppend(const std::filesystem::path& path);
  // Creates the file, or empties it.
  static File create(const std::filesystem::path& path);
  // Atomic. Nothing if the path exists already.
  static std::optional<File> createExclusively(const std::filesystem::path& path);
  // Creates the file if need be and locks it until it is closed or the process dies. Nothing if it is
  // locked already, by this process or another. The holder may remove the file before closing it.
  static std::optional<File> tryLock(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  u64 size() const;
  // Fills `bytes` unless the file ends first, and returns the count.
  size_t read(std::span<u8> bytes);
  void write(std::span<const u8> bytes);
  void truncate(u64 size);
  void sync();
  // With the access lists, as far as this user may. Nothing happens if `model` does not exist.
  void copyOwnerAndMode(const std::filesystem::path& model);
  // Renames `successor` to `name`, which is this file's. Only read() may follow, and goes on in the old file.
  void giveWayTo(const std::filesystem::path& successor, const std::filesystem::path& name);

 private:
  File(std::filesystem::path path, Opening opening);

  std::filesystem::path path_;
  std::intptr_t handle_;
  // What was still unread when the file had to be closed to give way.
  std::vector<u8> unread_;
};

// Makes the folder's new and changed names survive a power cut. An empty path is the current folder.
void syncFolder(const std::filesystem::path& folder);
// Atomic, and replaces `to`.
void renamePath(const std::filesystem::path& from, const std::filesystem::path& to);
// An atomic second name for a file on the same file system. False if `to` exists already.
bool linkExclusively(const std::filesystem::path& from, const std::filesystem::path& to);
// A file, a link but not its target, or a folder with all it holds. A missing path is no error.
void removePath(const std::filesystem::path& path);
// Quietly does nothing to anything else, such as a link to an empty folder.
void removeEmptyFolder(const std::filesystem::path& folder);
// One level. An existing folder is no error.
void createFolder(const std::filesystem::path& folder);
u64 freeDiskBytes(const std::filesystem::path& folder);
// A symbolic link, or a junction on Windows.
bool isLink(const std::filesystem::path& path);
// The end of a chain of links, which need not exist; any other path itself.
std::filesystem::path followLinks(const std::filesystem::path& path);

// The seam for tests: called, one call at a time, before each file operation above ("open", "read",
// "write", "truncate", "sync", "lock", "rename", "link", "remove", "create"). An error that it returns fails
// the operation, a write after half its bytes. An empty hook ends this.
using FileHook = std::function<std::error_code(std::string_view operation, const std::filesystem::path&)>;
void setFileHook(FileHook hook);

// Fills the place of each closed standard stream, which the next file to be opened would otherwise take.
void reserveStandardStreams();
// Without the program's own name.
std::vector<std::string> programArguments(int count, const char* const* arguments);
// From now on SIGINT, SIGTERM and SIGHUP (unless under nohup) request a stop on `source` and end nothing,
// and a closed pipe or a file size limit only fails the write. On Windows the same goes for Ctrl-C, and
// closing the console or the session waits for the program as long as it can. Call once, before any thread
// starts.
void catchStopSignals(std::stop_source source);

// Good to well under a millisecond, where this_thread::sleep_for() on Windows takes 16 ms or none.
void sleepFor(std::chrono::duration<double> time);

// One that understands ANSI escape codes.
bool outputIsTerminal();
// "2027-01-02 10:00:00".
std::string localTimestamp();
std::string utcTimestamp();
std::string hostName();
// Differs after each start of the machine. Empty if the system has none.
std::string bootId();
u32 processId();
bool processIsAlive(u32 id);
// $XDG_CACHE_HOME, or else ~/.cache or %LOCALAPPDATA%; nothing for a user without a home.
std::optional<std::filesystem::path> userCacheFolder();

}  // namespace gpuowl
