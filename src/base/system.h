// All that the program asks of the operating system beyond the standard library.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <system_error>

#include "base/errors.h"
#include "base/integers.h"

namespace gpuowl {

// "cannot write 'PATH': No space left on device". Every file operation below fails with this.
struct FileError : RunError {
  FileError(std::string_view operation, const std::filesystem::path& path, std::error_code cause);
  std::error_code code;
};

std::error_code lastSystemError();

// An open file. Whole files are easier through base/files.h.
class File {
 public:
  // Only a regular file: anything else could block or never end.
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

  u64 size() const;
  // Fills `bytes` unless the file ends first, and returns the count.
  size_t read(std::span<u8> bytes);
  void write(std::span<const u8> bytes);
  void truncate(u64 size);
  void sync();

 private:
  friend void syncFolder(const std::filesystem::path& folder);
  File(std::filesystem::path path, int flags);

  std::filesystem::path path_;
  int descriptor_ = -1;
};

// Makes the folder's new and changed names survive a power cut. An empty path is the current folder.
void syncFolder(const std::filesystem::path& folder);
// Atomic, and replaces `to`.
void renamePath(const std::filesystem::path& from, const std::filesystem::path& to);
// An atomic second name for a file on the same file system. False if `to` exists already.
bool linkExclusively(const std::filesystem::path& from, const std::filesystem::path& to);
// A file, or a folder with all it holds. A missing path is no error.
void removePath(const std::filesystem::path& path);
// One level. An existing folder is no error.
void createFolder(const std::filesystem::path& folder);
u64 freeDiskBytes(const std::filesystem::path& folder);

// The seam for tests: called, one call at a time, before each file operation above ("open", "read",
// "write", "truncate", "sync", "lock", "rename", "link", "remove", "create"). An error that it returns fails
// the operation, a write after half its bytes. An empty hook ends this.
using FileHook = std::function<std::error_code(std::string_view operation, const std::filesystem::path&)>;
void setFileHook(FileHook hook);

// From now on SIGINT, SIGTERM and SIGHUP (unless under nohup) request a stop on `source` and end nothing,
// and a closed pipe or a file size limit only fails the write. Call once, before any thread starts.
void catchStopSignals(std::stop_source source);

bool outputIsTerminal();
// "2027-01-02 10:00:00".
std::string localTimestamp();
std::string utcTimestamp();
std::string hostName();
// Differs after each start of the machine. Empty if the system has none.
std::string bootId();
u32 processId();
bool processIsAlive(u32 id);
// $XDG_CACHE_HOME or ~/.cache; nothing for a user without a home.
std::optional<std::filesystem::path> userCacheFolder();

}  // namespace gpuowl
