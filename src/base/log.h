// Timestamped lines for the screen and the log file, and a terminal's transient status line.
#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

namespace gpuowl {

// `text` with each control character written as \xNN: one line that cannot drive a terminal.
std::string printable(std::string_view text);

// For a command whose output is its result. Waits for the reader, unless a stop is requested. Throws
// RunError.
void printToScreen(std::string_view text, const std::stop_token& stop);

// A cheap handle: copies write to the same place, from any thread. A test must not be lost to its log, so
// writing never throws for a full disk or a closed screen, and never waits for a pipe or a terminal.
class Log {
 public:
  static Log toScreen();
  // Appends to `file`. Throws RunError if it cannot be opened.
  static Log toScreenAnd(const std::filesystem::path& file);
  // Prints nothing, and keeps the lines for captured().
  static Log toMemory();
  // An error for the screen and the log file in use, from a process that will not reach its normal exit.
  static void lastWords(std::string_view text);

  // A log whose lines have `prefix` and a space after the timestamp and any earlier prefix.
  Log withPrefix(std::string_view prefix) const;
  // The same place, but with the prefixes of `other` instead of its own.
  Log withPrefixOf(const Log& other) const;

  // One line, "2027-01-02 10:00:00 text" in local time, flushed at once.
  void write(std::string_view text) const;
  // The same, but with the screen's copy on standard error.
  void error(std::string_view text) const;
  // A line without the timestamp, which other programs match from its start. However far behind a reader
  // falls, these lines are kept for it.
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
