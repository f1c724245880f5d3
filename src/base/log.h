// Timestamped lines for the screen and the log file, and a terminal's transient status line.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace gpuowl {

// `text` with each control character written as \xNN: one line that cannot drive a terminal.
std::string printable(std::string_view text);

// A cheap handle: copies write to the same place, from any thread. Writing never throws for a full
// disk or a closed screen, since a test must not be lost to its log.
class Log {
 public:
  static Log toScreen();
  // Appends to `file`. Throws RunError if it cannot be opened.
  static Log toScreenAnd(const std::filesystem::path& file);
  // Prints nothing, and keeps the lines for captured().
  static Log toMemory();

  // A log whose lines have `prefix` and a space after the timestamp and any earlier prefix.
  Log withPrefix(std::string_view prefix) const;

  // One line, "2027-01-02 10:00:00 text" in local time, flushed at once.
  void write(std::string_view text) const;
  // The same, but with the screen's copy on standard error.
  void error(std::string_view text) const;
  // A line without the timestamp, which other programs match from its start.
  void writeUnstamped(std::string_view text) const;
  // Shows `text` below the lines until the next call; empty text removes it. It never reaches the
  // file, and does nothing unless the screen is a terminal.
  void status(std::string_view text) const;

  std::string captured() const;

 private:
  class Sink;
  explicit Log(std::shared_ptr<Sink> sink) : sink_(std::move(sink)) {}
  std::string stamped(std::string_view text) const;

  std::shared_ptr<Sink> sink_;
  std::string prefix_;
};

}  // namespace gpuowl
