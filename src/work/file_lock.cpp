#include "work/file_lock.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <sstream>
#include <utility>

#include "base/files.h"
#include "base/hash.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Our lock follows its draft at once, but FAT counts time in steps of two seconds.
constexpr std::chrono::seconds witnessSpan{2};
constexpr std::string_view brokenMark = ".broken-";

std::optional<fs::file_time_type> modifiedAt(const fs::path& path) {
  std::error_code error;
  const fs::file_time_type time = fs::last_write_time(path, error);
  return error ? std::nullopt : std::optional(time);
}

fs::path lockPathOf(const fs::path& file) { return fs::path(file) += ".lck"; }

fs::path draftPathOf(const fs::path& lock, const std::string& host) {
  return fs::path(lock) += fmt::format(".{:08x}", crc32Of({asBytes(host)}));
}

}  // namespace

std::string freshSuffix(std::string_view mark) {
  return fmt::format("{}{:08x}", mark, std::random_device()());
}

std::vector<fs::path> filesMarked(const fs::path& path, std::string_view mark) {
  const fs::path target = followLinks(path);
  const std::string start = target.filename().string().append(mark);
  std::vector<fs::path> files = listFolder(target.parent_path());
  std::erase_if(files, [&](const fs::path& each) { return !each.filename().string().starts_with(start); });
  return files;
}

void cancelReplacements(const fs::path& file) {
  for (const fs::path& each : filesMarked(file, replacementMark)) removePath(each);
}

FileLock::Holder FileLock::Holder::self(const LockTerms& terms) {
  const auto word = [](std::string text) {
    std::ranges::replace(text, ' ', '_');
    return text.empty() ? "unknown" : text;
  };
  static const std::string thisBoot = word(bootId());
  return {word(terms.host), thisBoot, processId()};
}

std::string FileLock::Holder::signature() const { return fmt::format("{} {} {}\n", host, boot, process); }

std::optional<FileLock::Holder> FileLock::Holder::of(const fs::path& path) {
  const std::string start(asText(readFileStart(path, 512)));
  std::istringstream text(start);
  Holder holder;
  // Without its end, the process number may be cut short.
  if (start.find('\n') != std::string::npos && text >> holder.host >> holder.boot >> holder.process)
    return holder;
  return std::nullopt;
}

std::optional<FileLock::Holder> FileLock::Holder::ifKnown(const fs::path& path) {
  try {
    return of(path);
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::unique_ptr<FileLock> FileLock::tryTake(const fs::path& file, const Log& log, const LockTerms& terms) {
  Holder self = Holder::self(terms);
  std::optional<File> draft = File::tryLock(draftPathOf(lockPathOf(file), self.host));
  if (!draft) return nullptr;
  std::unique_ptr<FileLock> lock(new FileLock(file, std::move(self), std::move(*draft)));
  const bool clear = lock->clearTheWay(log, terms.lease);
  lock->keepDraft_ = false;
  if (!clear || !lock->create()) return nullptr;
  try {
    // Whoever broke the last lock may have failed or died before it came this far.
    for (const fs::path& broken : filesMarked(lock->path_, brokenMark)) {
      lock->takenOver_ = true;
      terms.afterTakeover(*lock, file);
      removePath(broken);
    }
  } catch (const RunError&) {
    if (lock->held()) throw;
    return nullptr;
  }
  return lock;
}

FileLock::Set FileLock::take(const std::vector<fs::path>& files, const Log& log, const LockTerms& terms,
                             const std::stop_token& stop, const std::function<bool(const fs::path&)>& goOn) {
  using namespace std::chrono_literals;
  size_t first = 0;  // the one that was last in the way
  bool asked = false;
  for (auto pause = 1ms, waited = 0ms;; waited += pause, pause = std::min(2 * pause, 100ms)) {
    Set locks(files.size());
    size_t count = 0;
    while (count < files.size() && (locks[first] = tryTake(files[first], log, terms))) {
      first = (first + 1) % files.size();
      ++count;
    }
    if (count == files.size()) return locks;
    locks.clear();
    if (stop.stop_requested()) throw WaitStopped();
    if (waited >= terms.patience && !std::exchange(asked, true) && !goOn(lockPathOf(files[first]))) return {};
    sleepFor(pause);
  }
}

std::optional<fs::file_time_type> FileLock::remoteRenewal(const fs::path& file, const LockTerms& terms) {
  const std::optional<Holder> holder = Holder::ifKnown(lockPathOf(file));
  return holder && holder->host != Holder::self(terms).host ? modifiedAt(lockPathOf(file)) : std::nullopt;
}

FileLock::FileLock(const fs::path& file, Holder self, File draft)
    : self_(std::move(self)), path_(lockPathOf(file)), draft_(std::move(draft)) {}

FileLock::~FileLock() {
  released_.set_value();
  renewer_ = {};
  // A lock that stays would hold up other processes for as long as this one lives.
  for (u32 triesLeft = 3; created_ && triesLeft > 0; --triesLeft) {
    try {
      if (held()) removePath(path_);
      created_ = false;
    } catch (const FileError&) {
      continue;
    }
  }
  if (!keepDraft_ && !created_) tryRemove(draft_.path());
}

bool FileLock::held() {
  try {
    if (Holder::of(path_) != self_) lost_ = true;
  } catch (const FileError& error) {
    if (error.code != std::errc::no_such_file_or_directory) throw;
    lost_ = true;
  }
  return !lost_;
}

// Of a lock that names no holder: whoever signed a draft just before it was made.
std::optional<FileLock::Holder> FileLock::witnessedHolder() const {
  const std::optional<fs::file_time_type> made = modifiedAt(path_);
  std::vector<fs::path> drafts = listFolder(path_.parent_path());
  // This machine's own comes first, since judging another's holder overwrites it.
  drafts.insert(drafts.begin(), draft_.path());
  for (const fs::path& draft : drafts) {
    if (!made || draft.stem() != path_.filename()) continue;
    const std::optional<fs::file_time_type> signedAt = modifiedAt(draft);
    if (!signedAt || *made < *signedAt || *made - *signedAt > witnessSpan) continue;
    std::optional<Holder> holder = draft == draft_.path() ? Holder::of(draft) : Holder::ifKnown(draft);
    if (holder) return holder;
  }
  return std::nullopt;
}

bool FileLock::isDead(const Holder& holder, std::chrono::milliseconds lease) {
  if (holder.host != self_.host) {
    draft_.truncate(0);
    draft_.write(asBytes(" "));
    const auto now = modifiedAt(draft_.path());
    const auto renewed = modifiedAt(path_);
    return now && renewed && *now - *renewed > lease;
  }
  // A living holder would have the draft locked. The last test sees through a process number in use again.
  return holder.boot != self_.boot || holder.process == self_.process || !processIsAlive(holder.process) ||
         Holder::of(draft_.path()) == holder;
}

bool FileLock::clearTheWay(const Log& log, std::chrono::milliseconds lease) {
  const std::optional<fs::file_time_type> renewed = modifiedAt(path_);
  if (!renewed) return true;
  const fs::path broken = fs::path(path_) += freshSuffix(brokenMark);
  std::optional<Holder> holder;
  try {
    const std::optional<Holder> named = Holder::of(path_);
    holder = named ? named : witnessedHolder();
    if (!holder || !isDead(*holder, lease)) return false;
    // The next to take the lock may be another program, which would not.
    cancelReplacements(fs::path(path_).replace_extension());
    renamePath(path_, broken);
    // Another machine may be breaking it too, and be quicker. So look again at what was taken away.
    if (modifiedAt(broken) != renewed || Holder::of(broken) != named) {
      putBack(broken);
      return false;
    }
  } catch (const FileError& error) {
    // Gone meanwhile, or another user's.
    if (error.code == std::errc::no_such_file_or_directory || error.code == std::errc::permission_denied)
      return false;
    throw;
  }
  // A young draft may already be the witness of that machine's next lock.
  const fs::path draft = draftPathOf(path_, holder->host);
  const std::optional<fs::file_time_type> signedAt = modifiedAt(draft);
  if (holder->host == self_.host) {
    tryRemove(broken);
  } else if (signedAt && *renewed - *signedAt > 2 * witnessSpan) {
    tryRemove(draft);
  }
  log.write(fmt::format("took over '{}' from process {} on {}, which is gone", path_.string(),
                        holder->process, holder->host));
  return true;
}

// Its holder may have ended it meanwhile, and a lock that names nobody would then stay for ever. So such a
// one becomes ours, to be cleared away once its holder has had time to finish.
void FileLock::putBack(const fs::path& broken) {
  const bool nameless = !Holder::of(broken);
  if (nameless) File::create(broken).write(asBytes(self_.signature()));
  renamePath(broken, path_);
  if (nameless) sleepFor(witnessSpan);
}

bool FileLock::create() {
  const std::string signature = self_.signature();
  draft_.truncate(0);
  draft_.write(asBytes(signature));
  draft_.sync();
  draft_.write(asBytes(" "));  // for its time, as a sync can take longer than witnessSpan
  std::optional<File> file = File::createExclusively(path_);
  if (!file) return false;
  try {
    file->write(asBytes(signature));
    file->sync();
  } catch (const FileError&) {
    file.reset();
    keepDraft_ = !tryRemove(path_);
    throw;
  }
  created_ = true;
  renewer_ = std::jthread(&FileLock::keepRenewing, this, *std::move(file), released_.get_future());
  return true;
}

// A write makes the file server stamp its own time, and through the open file it cannot reach the lock of a
// successor.
void FileLock::keepRenewing(File file, const std::future<void>& released) {
  while (released.wait_for(renewalInterval) == std::future_status::timeout) {
    try {
      if (!held()) return;
      file.write(asBytes(" "));
      file.sync();
    } catch (const FileError&) {
      // The lease leaves room for many more tries.
    }
  }
}

}  // namespace gpuowl
