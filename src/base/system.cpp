#include "base/system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <limits>
#include <mutex>
#include <thread>
#include <utility>

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::mutex hookMutex;
FileHook fileHook;

std::error_code hookedError(std::string_view operation, const fs::path& path) {
  const std::scoped_lock lock(hookMutex);
  return fileHook ? fileHook(operation, path) : std::error_code();
}

// Runs a system call that returns -1 and sets errno, again if a signal interrupts it.
template <class Call>
auto checkedCall(std::string_view operation, const fs::path& path, Call call) {
  if (const std::error_code error = hookedError(operation, path)) throw FileError(operation, path, error);
  while (true) {
    const auto result = call();
    if (result != -1) return result;
    if (errno != EINTR) throw FileError(operation, path, lastSystemError());
  }
}

// The same for a std::filesystem function that sets an error code.
template <class Call>
void checkedFilesystemCall(std::string_view operation, const fs::path& path, Call call) {
  std::error_code error = hookedError(operation, path);
  if (!error) call(error);
  if (error) throw FileError(operation, path, error);
}

struct stat statusOf(int descriptor, const fs::path& path) {
  struct stat status = {};
  checkedCall("read", path, [&] { return fstat(descriptor, &status); });
  return status;
}

std::string timestampBy(std::tm* (*convert)(const std::time_t*, std::tm*)) {
  const std::time_t now = std::time(nullptr);
  std::tm fields = {};
  std::array<char, 32> text = {};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", convert(&now, &fields))};
}

// The XDG specification has empty and relative values ignored.
std::optional<fs::path> folderFromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || !fs::path(value).is_absolute()) return std::nullopt;
  return value;
}

}  // namespace

FileError::FileError(std::string_view operation, const fs::path& path, std::error_code cause)
    : RunError("cannot " + std::string(operation) + " '" + path.string() + "': " + cause.message()),
      code(cause) {}

std::error_code lastSystemError() { return {errno, std::generic_category()}; }

File::File(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(checkedCall("open", path_, [&] { return open(path_.c_str(), flags | O_CLOEXEC, 0666); })) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ != -1) close(descriptor_);
}

File File::openToRead(const fs::path& path) {
  File file(path, O_RDONLY | O_NONBLOCK);
  const mode_t mode = statusOf(file.descriptor_, path).st_mode;
  if (S_ISREG(mode)) return file;
  throw FileError("read", path,
                  make_error_code(S_ISDIR(mode) ? std::errc::is_a_directory : std::errc::not_supported));
}

File File::openToAppend(const fs::path& path) { return {path, O_WRONLY | O_CREAT | O_APPEND}; }

File File::create(const fs::path& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC}; }

std::optional<File> File::createExclusively(const fs::path& path) {
  try {
    return File(path, O_WRONLY | O_CREAT | O_EXCL);
  } catch (const FileError& error) {
    if (error.code == std::errc::file_exists) return std::nullopt;
    throw;
  }
}

std::optional<File> File::tryLock(const fs::path& path) {
  while (true) {
    File file(path, O_RDWR | O_CREAT);
    try {
      checkedCall("lock", path, [&] { return flock(file.descriptor_, LOCK_EX | LOCK_NB); });
    } catch (const FileError& error) {
      if (error.code == std::errc::operation_would_block) return std::nullopt;
      throw;
    }
    // A lock on a file that its last holder has removed meanwhile would exclude nobody.
    struct stat named = {};
    if (stat(path.c_str(), &named) == 0 && named.st_ino == statusOf(file.descriptor_, path).st_ino) {
      return file;
    }
  }
}

u64 File::size() const { return statusOf(descriptor_, path_).st_size; }

size_t File::read(std::span<u8> bytes) {
  std::span<u8> rest = bytes;
  while (!rest.empty()) {
    const size_t count =
        checkedCall("read", path_, [&] { return ::read(descriptor_, rest.data(), rest.size()); });
    if (count == 0) break;
    rest = rest.subspan(count);
  }
  return bytes.size() - rest.size();
}

void File::write(std::span<const u8> bytes) {
  const std::error_code fault = hookedError("write", path_);
  if (fault) bytes = bytes.first(bytes.size() / 2);
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else if (errno != EINTR) {
      throw FileError("write", path_, lastSystemError());
    }
  }
  if (fault) throw FileError("write", path_, fault);
}

void File::truncate(u64 size) {
  checkedCall("truncate", path_, [&] { return ftruncate(descriptor_, static_cast<off_t>(size)); });
}

void File::sync() {
  // EINVAL comes from file systems that have nothing to sync, as some network ones for folders.
  checkedCall("sync", path_, [&] { return fsync(descriptor_) == 0 || errno == EINVAL ? 0 : -1; });
}

void syncFolder(const fs::path& folder) {
  File(folder.empty() ? "." : folder, O_RDONLY | O_DIRECTORY).sync();
}

void renamePath(const fs::path& from, const fs::path& to) {
  checkedFilesystemCall("rename", from, [&](std::error_code& error) { fs::rename(from, to, error); });
}

bool linkExclusively(const fs::path& from, const fs::path& to) {
  bool taken = false;
  checkedFilesystemCall("link", to, [&](std::error_code& error) {
    fs::create_hard_link(from, to, error);
    taken = error == std::errc::file_exists;
    if (taken) error.clear();
  });
  return !taken;
}

void removePath(const fs::path& path) {
  checkedFilesystemCall("remove", path, [&](std::error_code& error) { fs::remove_all(path, error); });
}

void createFolder(const fs::path& folder) {
  checkedFilesystemCall("create", folder,
                        [&](std::error_code& error) { fs::create_directory(folder, error); });
}

u64 freeDiskBytes(const fs::path& folder) {
  u64 bytes = 0;
  checkedFilesystemCall("read", folder, [&](std::error_code& error) {
    bytes = fs::space(folder.empty() ? "." : folder, error).available;
  });
  return bytes;
}

void setFileHook(FileHook hook) {
  const std::scoped_lock lock(hookMutex);
  fileHook = std::move(hook);
}

void catchStopSignals(std::stop_source source) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangUp = {};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);

  // Blocked rather than handled: compilers inside OpenCL drivers install handlers of their own.
  sigset_t blocked = signals;
  sigaddset(&blocked, SIGHUP);
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread([signals, source = std::move(source)]() mutable {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
  }).detach();
}

bool outputIsTerminal() { return isatty(STDOUT_FILENO) == 1; }

std::string localTimestamp() { return timestampBy(localtime_r); }

std::string utcTimestamp() { return timestampBy(gmtime_r); }

std::string hostName() {
  std::array<char, 256> name = {};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string bootId() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

u32 processId() { return getpid(); }

bool processIsAlive(u32 id) {
  // Zero and negative numbers would name groups of processes.
  if (id == 0 || id > std::numeric_limits<pid_t>::max()) return false;
  return kill(static_cast<pid_t>(id), 0) == 0 || errno == EPERM;
}

std::optional<fs::path> userCacheFolder() {
  if (auto cache = folderFromEnvironment("XDG_CACHE_HOME")) return cache;
  if (const auto home = folderFromEnvironment("HOME")) return *home / ".cache";
  return std::nullopt;
}

}  // namespace gpuowl
