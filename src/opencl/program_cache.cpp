// An entry is named by the digest of its key. It holds the binary, then the digest of key and binary.
#include "opencl/program_cache.h"

#include <algorithm>
#include <functional>
#include <random>
#include <tuple>

#include "base/files.h"
#include "base/hash.h"
#include "base/system.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

fs::path entryPath(const fs::path& folder, std::string_view key) {
  return folder / (hexOf(sha3Of({asBytes(key)})) + ".kernels");
}

// Counts the temporary files of killed writers too. Other processes may remove files meanwhile.
void trimCache(const fs::path& folder, u64 capacity) {
  std::vector<std::tuple<fs::file_time_type, u64, fs::path>> entries;
  for (const fs::path& path : listFolder(folder)) {
    if (path.filename().string().find(".kernels") == std::string::npos) continue;
    std::error_code gone;
    const u64 size = fs::file_size(path, gone);
    if (!gone) entries.emplace_back(fs::last_write_time(path, gone), size, path);
  }
  std::ranges::sort(entries, std::greater());
  u64 total = 0;
  for (const auto& [used, size, path] : entries) {
    total += size;
    if (total > capacity) tryRemove(path);
  }
}

}  // namespace

ProgramCache ProgramCache::forUser() {
  const std::optional<fs::path> parent = userCacheFolder();
  return {.folder = parent ? *parent / "gpuowl" : fs::path()};
}

std::optional<std::vector<u8>> ProgramCache::load(std::string_view key) const {
  if (folder.empty()) return std::nullopt;
  const fs::path path = entryPath(folder, key);
  std::vector<u8> bytes;
  try {
    bytes = readFile(path, capacity);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  if (bytes.size() <= sizeof(Sha3Digest)) return std::nullopt;
  const Bytes binary = Bytes(bytes).first(bytes.size() - sizeof(Sha3Digest));
  if (!std::ranges::equal(sha3Of({asBytes(key), binary}), Bytes(bytes).subspan(binary.size()))) {
    return std::nullopt;
  }
  std::error_code readOnly;
  fs::last_write_time(path, fs::file_time_type::clock::now(), readOnly);
  bytes.resize(binary.size());
  return bytes;
}

void ProgramCache::store(std::string_view key, std::span<const u8> binary) const {
  if (folder.empty()) return;
  try {
    createFolders(folder);
    replaceFile(entryPath(folder, key), {binary, sha3Of({asBytes(key), binary})},
                "." + std::to_string(std::random_device()()));
    trimCache(folder, capacity);
  } catch (const FileError&) {
    return;  // The next run compiles again.
  }
}

}  // namespace gpuowl
