#include "work/queue_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "work/worktodo.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Room for 100,000 lines several times over.
constexpr u64 largestQueueFile = u64{32} << 20;
constexpr std::string_view takenMark = ".taken-";
// Far longer than any writer takes from opening a file to writing its line.
constexpr std::chrono::seconds lateWriteSpan{60};
constexpr size_t mostUnnamedFiles = 64;

bool isPresent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() != fs::file_type::not_found;
}

// From where the file was last read to its end.
std::string readOn(File& file) {
  std::string text;
  std::vector<u8> buffer(1 << 16);
  for (size_t count = buffer.size(); count == buffer.size() && text.size() <= largestQueueFile;) {
    count = file.read(buffer);
    text += asText(Bytes(buffer).first(count));
  }
  return text;
}

// The same, but a writer in the middle of a line gets a moment to end it.
std::string readWholeLines(File& file) {
  std::string text = readOn(file);
  for (size_t before = 0;
       text.size() != before && !text.ends_with('\n') && text.size() <= largestQueueFile;) {
    before = text.size();
    sleepFor(std::chrono::milliseconds(50));
    text += readOn(file);
  }
  return text;
}

void requireText(const fs::path& path, std::string_view text) {
  try {
    splitLines(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot use '{}': {}", path.string(), error.what()));
  }
}

}  // namespace

void requireUnbroken(FileLock& lock, const fs::path& file) {
  if (!lock.held())
    throw QueueChanged(fmt::format("another machine has broken our lock on '{}'", file.string()));
}

void Notices::sayOnce(const std::string& message) {
  // A file of the wrong kind should not flood the log.
  constexpr size_t most = 1000;
  const std::scoped_lock lock(mutex_);
  if (said_.size() == most || !said_.insert(message).second) return;
  log_.error(message);
  if (said_.size() == most) log_.error("further unusable lines are skipped without a message");
}

QueueFile::QueueFile(fs::path path, LockTerms terms, Notices& notices, Log log, std::stop_token stop)
    : path_(std::move(path)),
      terms_(std::move(terms)),
      notices_(notices),
      log_(std::move(log)),
      stop_(std::move(stop)) {}

std::string QueueFile::peek(const fs::path& path) {
  std::string text = isPresent(path) ? readTextFile(path, largestQueueFile) : "";
  requireText(path, text);
  return text;
}

std::string QueueFile::read(FileLock& lock) {
  const std::scoped_lock guard(mutex_);
  cancelReplacements(path_);
  text_ = peek(path_);
  additionsLeft_ = false;
  mergeLateLines(lock);
  for (const char* const extension : {".add", ".add.txt"}) {
    mergeAdditions(lock, fs::path(path_).replace_extension(extension));
  }
  mergeLateLines(lock);
  return text_;
}

void QueueFile::write(FileLock& lock, const std::string& text) {
  const std::scoped_lock guard(mutex_);
  if (text == text_) return;
  replace(lock, text);
  mergeLateLines(lock);
}

// What has been appended since `text_` was read becomes late lines.
void QueueFile::replace(FileLock& lock, const std::string& text) {
  if (!isPresent(path_)) File::openToAppend(path_);
  File reader = File::openToRead(path_);
  std::vector<u8> known(text_.size());
  known.resize(reader.read(known));
  if (asText(known) != text_)
    throw QueueChanged(fmt::format("'{}' was changed without its lock", path_.string()));
  const auto requireHeld = [&] { requireUnbroken(lock, path_); };
  try {
    replaceOpenFile(reader, text, freshSuffix(replacementMark), requireHeld);
  } catch (const FileError&) {
    requireHeld();
    throw;
  }
  text_ = text;
  unnamed_.push_back({std::move(reader)});
}

// `maybeAgain`: a kill or a failure may have come after these lines were written, and before they were let
// go.
void QueueFile::append(FileLock& lock, std::string_view added, bool maybeAgain) {
  std::multiset<std::string_view> present;
  if (maybeAgain) {
    for (const TextLine& line : splitLines(text_)) present.insert(line.content);
  }
  std::string fresh(maybeAgain ? "" : added);
  for (const TextLine& line : maybeAgain ? splitLines(added) : std::vector<TextLine>()) {
    if (present.extract(line.content)) {
      log_.write(fmt::format("{} is taken to be in '{}' already, from a merge that was cut short",
                             excerpt(line.content), path_.string()));
    } else {
      fresh += line.whole;
    }
  }
  if (!fresh.empty()) replace(lock, joinLines(text_, joinLines(fresh, "")));
}

void QueueFile::mergeLateLines(FileLock& lock) {
  for (bool maybeAgain = !lateLines_.empty();; maybeAgain = false) {
    for (Unnamed& each : unnamed_) {
      const std::string late = readWholeLines(each.file);
      if (late.empty() || late.find('\0') != std::string::npos) continue;
      lateLines_ = joinLines(lateLines_, late);
      each.since = std::chrono::steady_clock::now();
    }
    while (unnamed_.size() > mostUnnamedFiles ||
           (!unnamed_.empty() && std::chrono::steady_clock::now() - unnamed_.front().since > lateWriteSpan)) {
      unnamed_.pop_front();
    }
    if (lateLines_.empty()) return;
    append(lock, lateLines_, maybeAgain);
    lateLines_.clear();
  }
}

// Throws InputError unless the queue can take it.
std::string QueueFile::usableText(File& file) const {
  if (file.size() + text_.size() + 2 > largestQueueFile) {
    throw InputError(fmt::format("'{}' is too large: the queue's limit is {} bytes", file.path().string(),
                                 largestQueueFile));
  }
  std::string text = readWholeLines(file);
  requireText(file.path(), joinLines(text_, text));
  return text;
}

// The file's new name; nothing if it must stay as it is.
std::optional<fs::path> QueueFile::takeAdditions(const fs::path& path) {
  try {
    const FileLock::Set lock =
        FileLock::take({path}, log_, terms_, stop_, [](const fs::path&) { return false; });
    if (lock.empty()) throw RunError(fmt::format("another program has locked '{}'", path.string()));
    File file = File::openToRead(path);
    usableText(file);
    const fs::path target = followLinks(path);
    fs::path taken = fs::path(target) += freshSuffix(takenMark);
    renamePath(target, taken);
    return taken;
  } catch (const std::runtime_error& error) {
    notices_.sayOnce(fmt::format("{}; the queue goes on without it", error.what()));
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) additionsLeft_ = true;
    return std::nullopt;
  }
}

void QueueFile::mergeAdditions(FileLock& lock, const fs::path& path) {
  const auto merge = [&](const fs::path& taken, bool maybeAgain) {
    File file = File::openToRead(taken);
    try {
      append(lock, usableText(file), maybeAgain);
    } catch (const InputError& error) {
      notices_.sayOnce(error.what());
      additionsLeft_ = true;
      return;
    }
    removePath(taken);
    unnamed_.push_back({std::move(file)});
    syncFolder(taken.parent_path());
  };
  for (const fs::path& each : filesMarked(path, takenMark)) merge(each, true);
  if (!isPresent(path)) return;
  if (const std::optional<fs::path> taken = takeAdditions(path)) merge(*taken, false);
}

}  // namespace gpuowl
