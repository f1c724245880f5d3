#include "work/claimed_task.h"

namespace gpuowl {

std::unique_ptr<Claim> Claim::tryTake(const std::filesystem::path& workFolder, const std::string& name,
                                      const LockTerms* pool, const Log& log) {
  std::unique_ptr<FileLock> lock;
  if (pool != nullptr) {
    lock = FileLock::tryTake(workFolder / name, log, *pool);
    if (!lock) return nullptr;
  }
  try {
    return std::unique_ptr<Claim>(new Claim(std::move(lock), workFolder, name));
  } catch (const ExponentBusy&) {
    return nullptr;
  }
}

Claim::Claim(std::unique_ptr<FileLock> lock, const std::filesystem::path& workFolder, const std::string& name)
    : lock_(std::move(lock)),
      folder_(workFolder, name, {[this] { return held(); }, lock_ && lock_->takenOver()}) {}

}  // namespace gpuowl
