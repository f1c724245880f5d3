#include "selftest/pass_mark.h"

#include <fmt/core.h>

#include "base/embedded.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/system.h"
#include "base/version.h"

namespace gpuowl {

PassMark::PassMark(std::string_view deviceAndDriver) {
  // The host is part of the name, since the machines of a cluster share their home folders.
  std::string owner = fmt::format("{}\n{}\n{}", programVersion(), hostName(), deviceAndDriver);
  for (const auto& file : embeddedFiles()) owner += file.second;
  if (const auto cache = userCacheFolder()) file_ = *cache / programName / "passed" / md5Of({asBytes(owner)});
}

bool PassMark::isSet() const {
  std::error_code unreadable;
  return file_ && std::filesystem::exists(*file_, unreadable);
}

void PassMark::record(bool passed) const {
  if (!file_) return;
  if (!passed) {
    tryRemove(*file_);
    return;
  }
  try {
    createFolders(file_->parent_path());
    File::create(*file_);
  } catch (const FileError&) {
    // The next run tests again.
  }
}

}  // namespace gpuowl
