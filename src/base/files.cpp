#include "base/files.h"

#include <algorithm>
#include <functional>

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Has `write` make `temporary` and put it in place, and leaves nothing under that name if it fails.
void throughTemporary(const fs::path& temporary, const std::function<void()>& write) {
  // One that a kill has left may be another user's, or read-only.
  std::error_code ignored;
  if (fs::exists(temporary, ignored) || isLink(temporary)) tryRemove(temporary);
  try {
    write();
  } catch (...) {
    tryRemove(temporary);
    throw;
  }
}

// `reader` may be null.
void replaceTarget(const fs::path& path, std::initializer_list<Bytes> parts, std::string_view temporarySuffix,
                   File* reader, const std::function<void()>& lastLook) {
  const fs::path target = followLinks(path);
  std::error_code ignored;
  if (fs::is_other(target, ignored))
    throw FileError("write", path, make_error_code(std::errc::not_supported));
  const fs::path temporary = fs::path(target) += temporarySuffix;
  throughTemporary(temporary, [&] {
    {
      File file = File::create(temporary);
      file.copyOwnerAndMode(target);
      for (const Bytes part : parts) file.write(part);
      file.sync();
    }
    lastLook();
    if (reader != nullptr) {
      reader->giveWayTo(temporary, target);
    } else {
      renamePath(temporary, target);
    }
  });
  syncFolder(target.parent_path());
}

void copyDurably(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (isLink(from)) {
    fs::copy_symlink(from, to, error);
    if (error) throw FileError("create", to, error);
  } else if (fs::is_directory(from, error)) {
    createFolder(to);
    for (const fs::path& entry : listFolder(from)) copyDurably(entry, to / entry.filename());
    syncFolder(to);
  } else {
    File source = File::openToRead(from);
    File copy = File::create(to);
    copy.copyOwnerAndMode(from);
    std::vector<u8> buffer(1 << 20);
    while (const size_t count = source.read(buffer)) copy.write(std::span(buffer).first(count));
    copy.sync();
  }
}

}  // namespace

std::vector<u8> readFile(const fs::path& path, u64 limit) {
  File file = File::openToRead(path);
  const u64 size = file.size();
  if (size > limit) {
    throw InputError("'" + path.string() + "' is too large: " + std::to_string(size) +
                     " bytes, and the limit is " + std::to_string(limit));
  }
  std::vector<u8> bytes(size);
  bytes.resize(file.read(bytes));
  return bytes;
}

std::string readTextFile(const fs::path& path, u64 limit) {
  return std::string(asText(readFile(path, limit)));
}

std::vector<u8> readFileStart(const fs::path& path, size_t count) {
  std::vector<u8> bytes(count);
  bytes.resize(File::openToRead(path).read(bytes));
  return bytes;
}

void replaceFile(const fs::path& path, std::initializer_list<Bytes> parts, std::string_view temporarySuffix) {
  replaceTarget(path, parts, temporarySuffix, nullptr, [] {});
}

void replaceOpenFile(File& reader, std::string_view text, std::string_view temporarySuffix,
                     const std::function<void()>& lastLook) {
  replaceTarget(reader.path(), {asBytes(text)}, temporarySuffix, &reader, lastLook);
}

void appendToFile(const fs::path& path, std::string_view text, const std::function<void()>& lastLook) {
  File file = File::openToAppend(path);
  lastLook();
  const u64 size = file.size();
  if (size == 0) syncFolder(followLinks(path).parent_path());
  try {
    file.write(asBytes(text));
    file.sync();
  } catch (const FileError&) {
    file.truncate(size);
    throw;
  }
}

void moveDurably(const fs::path& from, const fs::path& to) {
  try {
    renamePath(from, to);
  } catch (const FileError& error) {
    if (error.code != std::errc::cross_device_link) throw;
    const fs::path temporary = fs::path(to) += ".tmp";
    throughTemporary(temporary, [&] {
      copyDurably(from, temporary);
      renamePath(temporary, to);
    });
    syncFolder(to.parent_path());
    removePath(from);
    syncFolder(from.parent_path());
    return;
  }
  syncFolder(to.parent_path());
}

void createFolders(const fs::path& folder) {
  std::error_code ignored;
  if (folder.empty() || fs::is_directory(folder, ignored)) return;
  createFolders(folder.parent_path());
  createFolder(folder);
  syncFolder(folder.parent_path());
}

std::vector<fs::path> listFolder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
       entry.increment(error)) {
    paths.push_back(folder / entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory) {
    throw FileError("list", folder, error);
  }
  std::ranges::sort(paths);
  return paths;
}

bool tryRemove(const fs::path& path) {
  try {
    removePath(path);
    return true;
  } catch (const FileError&) {
    return false;
  }
}

}  // namespace gpuowl
