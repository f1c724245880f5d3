// What base/system.h means on every system.
#include "base/system.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <utility>

#include "base/native.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::mutex hookMutex;
FileHook fileHook;

std::error_code hookedError(std::string_view operation, const fs::path& path) {
  const std::scoped_lock lock(hookMutex);
  return fileHook ? fileHook(operation, path) : std::error_code();
}

template <class Call>
auto namingFailure(std::string_view operation, const fs::path& path, Call call) {
  try {
    return call();
  } catch (const std::system_error& error) {
    throw FileError(operation, path, error.code());
  }
}

template <class Call>
auto checkedCall(std::string_view operation, const fs::path& path, Call call) {
  if (const std::error_code error = hookedError(operation, path)) throw FileError(operation, path, error);
  return namingFailure(operation, path, call);
}

bool isRealFolder(const fs::path& path) {
  std::error_code ignored;
  return !isLink(path) && fs::is_directory(path, ignored);
}

// MinGW's remove_all() would follow links, and give up on a file that a virus scanner has open.
void removeTree(const fs::path& path) {
  if (isRealFolder(path)) {
    for (const fs::path& entry : fs::directory_iterator(path)) removeTree(entry);
  }
  native::remove(path);
}

}  // namespace

FileError::FileError(std::string_view operation, const fs::path& path, std::error_code cause)
    : RunError("cannot " + std::string(operation) + " '" + path.string() + "': " +
               (cause == std::errc::not_supported
                    ? "it is not a regular file, or its file system cannot do that"
                    : cause.message())),
      code(cause) {}

std::error_code lastSystemError() { return {errno, std::generic_category()}; }

File::File(fs::path path, Opening opening)
    : path_(std::move(path)),
      handle_(checkedCall("open", path_, [&] { return native::open(path_, opening); })) {}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)),
      handle_(std::exchange(other.handle_, native::noHandle)),
      unread_(std::move(other.unread_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(handle_, other.handle_);
  std::swap(unread_, other.unread_);
  return *this;
}

File::~File() {
  if (handle_ != native::noHandle) native::close(handle_);
}

File File::openToRead(const fs::path& path) { return {path, Opening::read}; }

File File::openToAppend(const fs::path& path) { return {path, Opening::append}; }

File File::create(const fs::path& path) { return {path, Opening::create}; }

std::optional<File> File::createExclusively(const fs::path& path) {
  try {
    return File(path, Opening::exclusive);
  } catch (const FileError& error) {
    if (error.code == std::errc::file_exists) return std::nullopt;
    throw;
  }
}

std::optional<File> File::tryLock(const fs::path& path) {
  while (true) {
    File file(path, Opening::lock);
    if (!checkedCall("lock", path, [&] { return native::tryLock(file.handle_); })) return std::nullopt;
    // A lock on a file that its last holder has removed meanwhile would exclude nobody.
    if (checkedCall("read", path, [&] { return native::hasName(file.handle_, path); })) return file;
  }
}

u64 File::size() const {
  return checkedCall("read", path_, [&] { return native::size(handle_); });
}

size_t File::read(std::span<u8> bytes) {
  size_t done = std::min(bytes.size(), unread_.size());
  std::copy_n(unread_.begin(), done, bytes.begin());
  unread_.erase(unread_.begin(), unread_.begin() + static_cast<std::ptrdiff_t>(done));
  while (done < bytes.size() && handle_ != native::noHandle) {
    const size_t count =
        checkedCall("read", path_, [&] { return native::read(handle_, bytes.subspan(done)); });
    if (count == 0) break;
    done += count;
  }
  return done;
}

void File::write(std::span<const u8> bytes) {
  const std::error_code fault = hookedError("write", path_);
  if (fault) bytes = bytes.first(bytes.size() / 2);
  namingFailure("write", path_, [&] {
    while (!bytes.empty()) bytes = bytes.subspan(native::write(handle_, bytes));
  });
  if (fault) throw FileError("write", path_, fault);
}

void File::truncate(u64 size) {
  checkedCall("truncate", path_, [&] { native::truncate(handle_, size); });
}

void File::sync() {
  checkedCall("sync", path_, [&] { native::sync(handle_); });
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void File::copyOwnerAndMode(const fs::path& model) { native::copyOwnerAndMode(model, handle_); }

void File::giveWayTo(const fs::path& successor, const fs::path& name) {
  checkedCall("rename", successor, [&] { native::renameOverOwnFile(successor, name, handle_, unread_); });
}

void syncFolder(const fs::path& folder) {
  const fs::path named = folder.empty() ? "." : folder;
  checkedCall("sync", named, [&] { native::syncFolder(named); });
}

void renamePath(const fs::path& from, const fs::path& to) {
  checkedCall("rename", from, [&] { native::rename(from, to); });
}

bool linkExclusively(const fs::path& from, const fs::path& to) {
  return checkedCall("link", to, [&] {
    std::error_code error;
    fs::create_hard_link(from, to, error);
    if (error && error != std::errc::file_exists) throw std::system_error(error);
    return !error;
  });
}

void removePath(const fs::path& path) {
  checkedCall("remove", path, [&] { removeTree(path); });
}

void removeEmptyFolder(const fs::path& folder) {
  try {
    if (isRealFolder(folder)) native::remove(folder);
  } catch (const std::system_error&) {
    // It holds something.
  }
}

void createFolder(const fs::path& folder) {
  checkedCall("create", folder, [&] { fs::create_directory(folder); });
}

u64 freeDiskBytes(const fs::path& folder) {
  return checkedCall("read", folder, [&] { return fs::space(folder.empty() ? "." : folder).available; });
}

fs::path followLinks(const fs::path& path) {
  constexpr u32 longestChain = 40;
  fs::path target = path;
  for (u32 links = 0; isLink(target); ++links) {
    if (links == longestChain) {
      throw FileError("follow", path, make_error_code(std::errc::too_many_symbolic_link_levels));
    }
    target = target.parent_path() / namingFailure("follow", target, [&] { return native::readLink(target); });
  }
  return target;
}

void setFileHook(FileHook hook) {
  const std::scoped_lock lock(hookMutex);
  fileHook = std::move(hook);
}

}  // namespace gpuowl
