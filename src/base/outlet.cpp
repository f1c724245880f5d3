#include "base/outlet.h"

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <vector>

#include "base/waiting.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Any user may widen a pipe on Linux to 1 MiB, which leaves room for the essential lines beside this.
constexpr size_t longestBacklog = 512 << 10;
// The newest lines say how a run ended.
constexpr size_t piecesAlwaysKept = 20;

struct Running {
  std::mutex mutex;
  std::vector<std::shared_ptr<Outlet>> outlets;
};

// Never destroyed, since the threads outlive main().
Running& running() {
  static auto* const instance = [] {
    std::atexit(Outlet::finishAll);
    return new Running;
  }();
  return *instance;
}

}  // namespace

std::shared_ptr<Outlet> Outlet::started(native::Handle handle, const fs::path& file) {
  std::shared_ptr<Outlet> outlet(new Outlet(handle, file));
  if (native::isRegularFile(handle)) return outlet;
  const std::scoped_lock lock(running().mutex);
  running().outlets.push_back(outlet);
  outlet->hasThread_ = true;
  std::thread(&Outlet::keepWriting, outlet).detach();
  return outlet;
}

std::shared_ptr<Outlet> Outlet::toStream(native::Handle stream) { return started(stream, {}); }

std::shared_ptr<Outlet> Outlet::toFile(const fs::path& file) {
  native::Handle handle = native::noHandle;
  try {
    std::error_code ignored;
    if (!fs::is_fifo(file, ignored)) handle = native::open(file, File::Opening::stream);
  } catch (const std::system_error& error) {
    throw FileError("open", file, error.code());
  }
  return started(handle, file);
}

Outlet::~Outlet() {
  if (!file_.empty() && handle_ != native::noHandle) native::close(handle_);
}

void Outlet::put(std::string text, bool essential) {
  const std::scoped_lock lock(mutex_);
  if (!hasThread_) {
    failed_ = !writeNow(text);
    return;
  }
  if (backlog_.empty()) bytesSinceShortening_ = 0;
  bytesSinceShortening_ += text.size();
  backlog_.push_back({std::move(text), essential});
  if (bytesSinceShortening_ > longestBacklog) shortenBacklog();
  changed_.notify_all();
}

bool Outlet::wait(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  waitUnlessStopped(changed_, lock, stop, [&] { return isIdle(); });
  return !failed_;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the stream
bool Outlet::writeNow(std::string_view text) {
  try {
    for (Bytes rest = asBytes(text); !rest.empty();) rest = rest.subspan(native::write(handle_, rest));
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Outlet::keepWriting() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return !backlog_.empty(); });
    Piece piece = std::move(backlog_.front());
    backlog_.pop_front();
    writing_ = true;
    lock.unlock();

    if (handle_ == native::noHandle && !file_.empty()) {
      try {
        const native::Handle opened = native::open(file_, File::Opening::stream);
        const std::scoped_lock guard(mutex_);
        handle_ = opened;
      } catch (const std::system_error&) {
        // The write fails too.
      }
    }
    if (piece.linesLeftOut > 0) {
      piece.text =
          "(" + std::to_string(piece.linesLeftOut) + " lines were not read in time, and are left out)\n";
    }
    const bool written = writeNow(piece.text);

    lock.lock();
    failed_ = !written;
    writing_ = false;
    changed_.notify_all();
  }
}

void Outlet::shortenBacklog() {
  bytesSinceShortening_ = 0;
  if (backlog_.size() <= piecesAlwaysKept) return;
  const auto old = backlog_.end() - piecesAlwaysKept;
  u64 lines = 0;
  for (auto piece = backlog_.begin(); piece != old; ++piece) {
    if (!piece->essential) lines += piece->linesLeftOut + std::ranges::count(piece->text, '\n');
  }
  const auto kept =
      std::remove_if(backlog_.begin(), old, [](const Piece& piece) { return !piece.essential; });
  const auto gap = backlog_.erase(kept, old);
  if (lines > 0) backlog_.insert(gap, {{}, false, lines});
}

// What fits into a widened pipe waits there for its reader, however long after the exit.
void Outlet::finishAll() {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  const std::scoped_lock all(running().mutex);
  const auto waitThen = [&](std::chrono::milliseconds patience, const auto& remedy) {
    for (const std::shared_ptr<Outlet>& outlet : running().outlets) {
      std::unique_lock lock(outlet->mutex_);
      if (!outlet->changed_.wait_until(lock, start + patience, [&] { return outlet->isIdle(); }))
        remedy(*outlet);
    }
  };
  waitThen(50ms, [](Outlet& outlet) { native::widenPipe(outlet.handle_, longestBacklog); });
  waitThen(1s, [](Outlet& outlet) { outlet.shortenBacklog(); });
  waitThen(3s, [](Outlet&) {});
}

}  // namespace gpuowl
