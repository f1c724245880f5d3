#include "base/files.h"

#include <algorithm>

#include "base/system.h"

namespace gpuowl {

namespace fs = std::filesystem;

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
  const fs::path temporary = fs::path(path) += temporarySuffix;
  try {
    {
      File file = File::create(temporary);
      for (const Bytes part : parts) file.write(part);
      file.sync();
    }
    moveDurably(temporary, path);
  } catch (const FileError&) {
    tryRemove(temporary);
    throw;
  }
}

void appendToFile(const fs::path& path, std::string_view text) {
  File file = File::openToAppend(path);
  const u64 size = file.size();
  if (size == 0) syncFolder(path.parent_path());
  try {
    file.write(asBytes(text));
    file.sync();
  } catch (const FileError&) {
    file.truncate(size);
    throw;
  }
}

void moveDurably(const fs::path& from, const fs::path& to) {
  renamePath(from, to);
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
