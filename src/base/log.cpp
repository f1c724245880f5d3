#include "base/log.h"

#include <fmt/core.h>

#include <fstream>
#include <iostream>
#include <mutex>

#include "base/errors.h"
#include "base/system.h"

namespace gpuowl {

std::string printable(std::string_view text) {
  std::string result;
  for (const char character : text) {
    const auto code = static_cast<u8>(character);
    if (code < ' ' || code == 0x7f) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += character;
    }
  }
  return result;
}

class Log::Sink {
 public:
  Sink(bool onScreen, std::ofstream file) : onScreen_(onScreen), file_(std::move(file)) {}
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink() { drawStatus({}); }

  void write(std::ostream& screen, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const std::string line = text + '\n';
    if (!onScreen_) {
      captured_ += line;
      return;
    }
    if (file_.is_open()) put(file_, line);
    const std::string status = status_;
    drawStatus({});
    put(screen, line);
    drawStatus(status);
  }

  void status(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (onScreen_ && outputIsTerminal()) drawStatus(text);
  }

  std::string captured() {
    const std::scoped_lock lock(mutex_);
    return captured_;
  }

 private:
  // An earlier failure, such as a full disk, may have passed.
  static void put(std::ostream& stream, std::string_view text) {
    stream.clear();
    stream << text << std::flush;
  }

  // Erases the row, and writes with wrapping off so that the status never takes a second one.
  void drawStatus(const std::string& text) {
    if (text == status_) return;
    status_ = text;
    put(std::cout, "\r\x1b[K\x1b[?7l" + text + "\x1b[?7h");
  }

  std::mutex mutex_;
  bool onScreen_;
  std::ofstream file_;
  std::string status_;
  std::string captured_;
};

Log Log::toScreen() { return Log(std::make_shared<Sink>(true, std::ofstream())); }

Log Log::toScreenAnd(const std::filesystem::path& file) {
  std::ofstream stream(file, std::ios::app);
  if (!stream) throw FileError("open", file, lastSystemError());
  return Log(std::make_shared<Sink>(true, std::move(stream)));
}

Log Log::toMemory() { return Log(std::make_shared<Sink>(false, std::ofstream())); }

Log Log::withPrefix(std::string_view prefix) const {
  Log result = *this;
  result.prefix_ += printable(prefix) + ' ';
  return result;
}

std::string Log::stamped(std::string_view text) const {
  return localTimestamp() + ' ' + prefix_ + printable(text);
}

void Log::write(std::string_view text) const { sink_->write(std::cout, stamped(text)); }

void Log::writeUnstamped(std::string_view text) const { sink_->write(std::cout, prefix_ + printable(text)); }

void Log::error(std::string_view text) const { sink_->write(std::cerr, stamped(text)); }

void Log::status(std::string_view text) const {
  sink_->status(text.empty() ? "" : prefix_ + printable(text));
}

std::string Log::captured() const { return sink_->captured(); }

}  // namespace gpuowl
