// Whole files: read within a limit, and written so that neither a kill nor a power cut leaves half of one.
// Failures are FileError.
#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/system.h"

namespace gpuowl {

// A file longer than `limit` bytes is refused unread, with InputError.
std::vector<u8> readFile(const std::filesystem::path& path, u64 limit);
std::string readTextFile(const std::filesystem::path& path, u64 limit);
// The first `count` bytes, or all of a shorter file.
std::vector<u8> readFileStart(const std::filesystem::path& path, size_t count);

// Writes `parts` to PATH.tmp, syncs it, renames it and syncs the folder. A failure leaves the old content or
// the new, and no temporary file. A link stays and its target changes; owner and mode stay. Writers of one
// path must exclude each other, or each pass its own `temporarySuffix`.
void replaceFile(const std::filesystem::path& path, std::initializer_list<Bytes> parts,
                 std::string_view temporarySuffix = ".tmp");
// The same for a file that `reader` has open. It can then read on to what others have appended meanwhile.
// `lastLook` may throw, and is called once the temporary file is whole.
void replaceOpenFile(
    File& reader, std::string_view text, std::string_view temporarySuffix = ".tmp",
    const std::function<void()>& lastLook = [] {});

// Appends and syncs, creating the file if need be. A failure takes back what was written. `lastLook` may
// throw, and is called once the file is open.
void appendToFile(
    const std::filesystem::path& path, std::string_view text, const std::function<void()>& lastLook = [] {});

// A rename of a file or folder whose outcome is synced. To another file system it is a copy, which appears
// whole before the original goes.
void moveDurably(const std::filesystem::path& from, const std::filesystem::path& to);

// With its parents, and synced.
void createFolders(const std::filesystem::path& folder);

// Sorted. Empty if there is no such folder.
std::vector<std::filesystem::path> listFolder(const std::filesystem::path& folder);

// For cleaning up where a leftover does no harm. Says whether the path is gone.
bool tryRemove(const std::filesystem::path& path);

}  // namespace gpuowl
