// Where the log's text goes: a file, or a pipe or terminal whose reader may be slow, stuck or gone.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/native.h"

namespace gpuowl {

// A regular file is written at once. Anything else is written by a thread of its own, so that no caller ever
// waits for the reader. Text that cannot be written is lost.
class Outlet {
 public:
  static std::shared_ptr<Outlet> toStream(native::Handle stream);
  // Appends. Throws FileError.
  static std::shared_ptr<Outlet> toFile(const std::filesystem::path& file);
  // Gives the readers a few seconds for what is still to come. It runs by itself at a normal exit.
  static void finishAll();

  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  // Once a reader is far behind, the older text that is not `essential` is left out, and a line says so.
  void put(std::string text, bool essential = false);
  // Until all is written or a stop is requested. False if the last text could not be written.
  bool wait(const std::stop_token& stop);

 private:
  struct Piece {
    std::string text;
    bool essential = false;
    u64 linesLeftOut = 0;  // in place of text
  };

  Outlet(native::Handle handle, std::filesystem::path file) : handle_(handle), file_(std::move(file)) {}
  static std::shared_ptr<Outlet> started(native::Handle handle, const std::filesystem::path& file);
  bool writeNow(std::string_view text);
  [[noreturn]] void keepWriting();
  void shortenBacklog();
  bool isIdle() const { return backlog_.empty() && !writing_; }

  native::Handle handle_;
  // Empty for a standard stream. A named pipe is opened by the thread, since that waits for a reader.
  std::filesystem::path file_;
  bool hasThread_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Piece> backlog_;
  size_t bytesSinceShortening_ = 0;
  bool writing_ = false;
  bool failed_ = false;
};

}  // namespace gpuowl
