#include "store/exponent_lock.h"

#include <chrono>
#include <thread>

#include "base/files.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view lockName = "lock";

// isHeld() takes a free lock for an instant, and a holder that leaves removes its empty folder.
// Neither should turn a newcomer away.
File lockExponentFolder(const fs::path& folder) {
  for (u32 triesLeft = 5; triesLeft > 0; --triesLeft) {
    try {
      createFolders(folder);
      if (std::optional<File> lock = File::tryLock(folder / lockName)) return *std::move(lock);
    } catch (const FileError& error) {
      if (error.code != std::errc::no_such_file_or_directory || triesLeft == 1) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  throw ExponentBusy("another process or worker is testing exponent " + folder.filename().string() + " in '" +
                     folder.parent_path().string() + "'");
}

}  // namespace

fs::path exponentFolder(const fs::path& workFolder, u32 exponent) {
  return workFolder / std::to_string(exponent);
}

ExponentLock::ExponentLock(fs::path folder)
    : folder_(std::move(folder)), lock_(lockExponentFolder(folder_)) {}

ExponentLock::~ExponentLock() {
  tryRemove(folder_ / lockName);
  std::error_code unlessEmpty;
  fs::remove(folder_, unlessEmpty);
}

bool ExponentLock::isHeld(const fs::path& folder) {
  std::error_code ignored;
  try {
    return fs::exists(folder / lockName, ignored) && !File::tryLock(folder / lockName);
  } catch (const FileError&) {
    return false;  // a reader without the right to write cannot tell
  }
}

}  // namespace gpuowl
