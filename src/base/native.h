// What each operating system supplies for base/system.h, in system_posix.cpp and system_windows.cpp. Only
// src/base uses this. Failures are std::system_error.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "base/bytes.h"
#include "base/system.h"

namespace gpuowl::native {

using Handle = std::intptr_t;
constexpr Handle noHandle = -1;

// Only for `stream` may the path be other than a regular file, and the call wait for a pipe's reader.
Handle open(const std::filesystem::path& path, File::Opening opening);
void close(Handle file) noexcept;
u64 size(Handle file);
// Both may do a part. Only the end of the file reads as nothing.
size_t read(Handle file, std::span<u8> bytes);
size_t write(Handle file, Bytes bytes);
void truncate(Handle file, u64 size);
void sync(Handle file);
bool tryLock(Handle file);
// Whether `path` still leads to the open file.
bool hasName(Handle file, const std::filesystem::path& path);
// As far as this user may. Nothing happens if `model` does not exist.
void copyOwnerAndMode(const std::filesystem::path& model, Handle file);

void syncFolder(const std::filesystem::path& folder);
void rename(const std::filesystem::path& from, const std::filesystem::path& to);
// The same, where `file` is `to`, open for reading. If it must be closed first, it becomes noHandle, and what
// was still unread is added to `rest`.
void renameOverOwnFile(const std::filesystem::path& from, const std::filesystem::path& to, Handle& file,
                       std::vector<u8>& rest);
// A file, a link or an empty folder. A missing path is no error.
void remove(const std::filesystem::path& path);
// Where a link leads, perhaps relative to its folder.
std::filesystem::path readLink(const std::filesystem::path& link);

Handle standardOutput();
Handle standardError();
// False for a pipe, a terminal or a socket, where a write waits for the reader.
bool isRegularFile(Handle file);
bool isSameStream(Handle first, Handle second);
// If it is a pipe, lets it take `bytes` more without a reader, where the system allows that.
void widenPipe(Handle stream, size_t bytes);

}  // namespace gpuowl::native
