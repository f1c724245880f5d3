#include "base/log.h"

#include <fmt/core.h>

#include <atomic>
#include <mutex>

#include "base/outlet.h"

namespace gpuowl {

namespace {

struct Screen {
  std::shared_ptr<Outlet> output = Outlet::toStream(native::standardOutput());
  // One outlet for both keeps their lines in order.
  std::shared_ptr<Outlet> errors = native::isSameStream(native::standardOutput(), native::standardError())
                                       ? output
                                       : Outlet::toStream(native::standardError());
  std::mutex mutex;
  // The log file that was opened last, and the terminal's status line.
  std::weak_ptr<Outlet> file;
  std::string status;
};

// Never destroyed, since any thread may report a fatal error at any time.
Screen& screen() {
  static auto* const instance = new Screen;
  return *instance;
}

// Erases the row, and writes with wrapping off so that the status never takes a second one.
std::string drawnStatus(const std::string& text) { return "\r\x1b[K\x1b[?7l" + text + "\x1b[?7h"; }

void showLine(Outlet& outlet, const std::string& line, bool essential) {
  const std::scoped_lock lock(screen().mutex);
  const std::string& status = screen().status;
  if (!status.empty() && &outlet == screen().output.get()) {
    outlet.put(drawnStatus({}) + line + drawnStatus(status), essential);
  } else {
    outlet.put(line, essential);
  }
}

void showStatus(const std::string& text) {
  const std::scoped_lock lock(screen().mutex);
  if (text == screen().status) return;
  screen().status = text;
  screen().output->put(drawnStatus(text));
}

}  // namespace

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

void printToScreen(std::string_view text, const std::stop_token& stop) {
  screen().output->put(std::string(text), true);
  if (!screen().output->wait(stop)) throw RunError("cannot write to standard output");
}

class Log::Sink {
 public:
  // `file` may be null.
  Sink(bool onScreen, std::shared_ptr<Outlet> file) : onScreen_(onScreen), file_(std::move(file)) {}
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  ~Sink() {
    if (hasShownStatus_) status({});
  }

  // A line that finds no memory is lost here, where no lock stays held for the report of that failure.
  void write(const std::string& text, bool isError, bool essential) try {
    const std::scoped_lock lock(mutex_);
    const std::string line = text + '\n';
    if (file_) file_->put(line, essential);
    if (onScreen_) {
      showLine(isError ? *screen().errors : *screen().output, line, essential);
    } else {
      captured_ += line;
    }
  } catch (const std::bad_alloc&) {
  }

  void status(const std::string& text) try {
    if (!onScreen_ || !outputIsTerminal()) return;
    hasShownStatus_ = true;
    showStatus(text);
  } catch (const std::bad_alloc&) {
  }

  std::string captured() {
    const std::scoped_lock lock(mutex_);
    return captured_;
  }

 private:
  std::mutex mutex_;
  bool onScreen_;
  std::shared_ptr<Outlet> file_;
  std::atomic<bool> hasShownStatus_ = false;
  std::string captured_;
};

Log Log::toScreen() {
  // Its threads start while there is memory for them.
  screen();
  return Log(std::make_shared<Sink>(true, nullptr));
}

Log Log::toScreenAnd(const std::filesystem::path& file) {
  std::shared_ptr<Outlet> outlet = Outlet::toFile(file);
  const std::scoped_lock lock(screen().mutex);
  screen().file = outlet;
  return Log(std::make_shared<Sink>(true, std::move(outlet)));
}

Log Log::toMemory() { return Log(std::make_shared<Sink>(false, nullptr)); }

void Log::lastWords(std::string_view text) {
  showStatus({});
  std::unique_lock lock(screen().mutex);
  const Log log(std::make_shared<Sink>(true, screen().file.lock()));
  lock.unlock();
  log.error(text);
  Outlet::finishAll();
}

Log Log::withPrefix(std::string_view prefix) const {
  Log result = *this;
  result.prefix_ += printable(prefix) + ' ';
  return result;
}

Log Log::withPrefixOf(const Log& other) const {
  Log result = *this;
  result.prefix_ = other.prefix_;
  return result;
}

std::string Log::stamped(std::string_view text) const {
  return localTimestamp() + ' ' + prefix_ + printable(text);
}

void Log::write(std::string_view text) const { sink_->write(stamped(text), false, false); }

void Log::writeUnstamped(std::string_view text) const {
  sink_->write(prefix_ + printable(text), false, true);
}

void Log::error(std::string_view text) const { sink_->write(stamped(text), true, false); }

void Log::status(std::string_view text) const {
  sink_->status(text.empty() ? "" : prefix_ + printable(text));
}

std::string Log::captured() const { return sink_->captured(); }

}  // namespace gpuowl
