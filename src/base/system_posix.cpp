// The system calls on Linux.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <limits>
#include <thread>
#include <utility>

#include "base/native.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Runs a system call that returns -1 and sets errno, again if a signal interrupts it.
template <class Call>
auto systemCall(Call call) {
  while (true) {
    const auto result = call();
    if (result != -1) return result;
    if (errno != EINTR) throw std::system_error(lastSystemError());
  }
}

struct stat statusOf(int descriptor) {
  struct stat status = {};
  systemCall([&] { return fstat(descriptor, &status); });
  return status;
}

bool isSameFile(const struct stat& first, const struct stat& second) {
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int flagsOf(File::Opening opening) {
  switch (opening) {
    case File::Opening::read:
      return O_RDONLY;
    case File::Opening::create:
      return O_WRONLY | O_CREAT | O_TRUNC;
    case File::Opening::exclusive:
      return O_WRONLY | O_CREAT | O_EXCL;
    case File::Opening::lock:
      return O_RDWR | O_CREAT;
    default:
      return O_WRONLY | O_CREAT | O_APPEND;
  }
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

native::Handle native::open(const fs::path& path, File::Opening opening) {
  const bool anyKind = opening == File::Opening::stream;
  const int flags = flagsOf(opening) | O_CLOEXEC | O_NOCTTY | (anyKind ? 0 : O_NONBLOCK);
  const int file = systemCall([&] {
    const int result = ::open(path.c_str(), flags, 0666);
    // A pipe without a reader, or a socket.
    if (result == -1 && errno == ENXIO) errno = ENOTSUP;
    return result;
  });
  if (anyKind || isRegularFile(file)) return file;
  ::close(file);
  throw std::system_error(fs::is_directory(path) ? EISDIR : ENOTSUP, std::generic_category());
}

void native::close(Handle file) noexcept { ::close(file); }

u64 native::size(Handle file) { return statusOf(file).st_size; }

size_t native::read(Handle file, std::span<u8> bytes) {
  return systemCall([&] { return ::read(file, bytes.data(), bytes.size()); });
}

size_t native::write(Handle file, Bytes bytes) {
  return systemCall([&] {
    const ssize_t count = ::write(file, bytes.data(), bytes.size());
    if (count != -1 || errno != EAGAIN) return count;
    // Whoever shares a standard stream may have made it non-blocking.
    pollfd request{static_cast<int>(file), POLLOUT, 0};
    poll(&request, 1, -1);
    return ssize_t{0};
  });
}

void native::truncate(Handle file, u64 size) {
  systemCall([&] { return ftruncate(file, static_cast<off_t>(size)); });
  systemCall([&] { return lseek(file, 0, SEEK_END); });
}

void native::sync(Handle file) {
  // EINVAL comes from file systems that have nothing to sync, as some network ones for folders.
  systemCall([&] { return fsync(file) == 0 || errno == EINVAL ? 0 : -1; });
}

bool native::tryLock(Handle file) {
  return systemCall([&] {
           const int result = flock(file, LOCK_EX | LOCK_NB);
           return result == -1 && errno == EWOULDBLOCK ? 1 : result;
         }) == 0;
}

bool native::hasName(Handle file, const fs::path& path) {
  struct stat named = {};
  return stat(path.c_str(), &named) == 0 && isSameFile(named, statusOf(file));
}

void native::copyOwnerAndMode(const fs::path& model, Handle file) {
  struct stat status = {};
  if (stat(model.c_str(), &status) != 0) return;
  // Only root can give a file away, but any member of a group can pass it to the group.
  if (fchown(file, status.st_uid, status.st_gid) != 0) std::ignore = fchown(file, -1, status.st_gid);
  constexpr const char* accessList = "system.posix_acl_access";
  std::array<char, 4096> entries = {};
  const ssize_t length = getxattr(model.c_str(), accessList, entries.data(), entries.size());
  if (length > 0) {
    fsetxattr(file, accessList, entries.data(), length, 0);
  } else {
    fremovexattr(file, accessList);
  }
  fchmod(file, status.st_mode & ALLPERMS);
}

void native::syncFolder(const fs::path& folder) {
  const int handle = systemCall([&] { return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); });
  const std::unique_ptr<const int, void (*)(const int*)> closer(&handle,
                                                                [](const int* open) { ::close(*open); });
  sync(handle);
}

void native::rename(const fs::path& from, const fs::path& to) { fs::rename(from, to); }

void native::renameOverOwnFile(const fs::path& from, const fs::path& to, Handle&, std::vector<u8>&) {
  fs::rename(from, to);
}

void native::remove(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error && error != std::errc::not_a_directory) throw std::system_error(error);
}

fs::path native::readLink(const fs::path& link) { return fs::read_symlink(link); }

native::Handle native::standardOutput() { return STDOUT_FILENO; }

native::Handle native::standardError() { return STDERR_FILENO; }

bool native::isRegularFile(Handle file) {
  struct stat status = {};
  return fstat(file, &status) == 0 && S_ISREG(status.st_mode);
}

bool native::isSameStream(Handle first, Handle second) {
  struct stat one = {};
  struct stat other = {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && isSameFile(one, other);
}

void native::widenPipe(Handle stream, size_t bytes) {
  const int size = fcntl(stream, F_GETPIPE_SZ);
  if (size > 0) fcntl(stream, F_SETPIPE_SZ, size + static_cast<int>(bytes));
}

bool isLink(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

void reserveStandardStreams() {
  // A new descriptor is the lowest that is free. Output stays unwritable, so that -status still fails; but
  // compilers inside drivers abort if their warnings cannot be written.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) != -1) continue;
    if (open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY) == -1) open("/", O_RDONLY);
  }
}

std::vector<std::string> programArguments(int count, const char* const* arguments) {
  return {arguments + std::min(count, 1), arguments + count};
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

void sleepFor(std::chrono::duration<double> time) { std::this_thread::sleep_for(time); }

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
