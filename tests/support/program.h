// Runs the built gpuowl binary as a user would, for end-to-end tests.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"
#include "support/temporary_folder.h"

namespace gpuowl {

struct ProgramResult {
  int exitCode = 0;    // 128 plus the signal's number if a signal ended it
  std::string output;  // standard output and standard error together
};

class RunningProgram {
 public:
  // Added to the tests' own environment.
  using Environment = Process::Environment;

  RunningProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                 const Environment& environment = {});
  // Another program, such as a shell that starts gpuowl.
  RunningProgram(const std::filesystem::path& executable, const std::filesystem::path& folder,
                 std::vector<std::string> arguments, const Environment& environment = {});
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  // Kills the program if it is still running.
  ~RunningProgram();

  bool running();
  // These do nothing once the program has ended. stop() is SIGTERM, or Ctrl-C on Windows.
  void stop() { send(Process::Event::stop); }
  // The terminal goes away, or the console is closed.
  void hangUp() { send(Process::Event::hangUp); }
  void kill() { send(Process::Event::kill); }
  void suspend() { send(Process::Event::suspend); }
  void resume() { send(Process::Event::resume); }
  // All that it has printed so far.
  std::string output() const;

  // Both throw, with the output so far, once `patience` has passed: a hang fails its test.
  // False if the program ended without printing `text`.
  bool waitForOutput(std::string_view text);
  ProgramResult wait();

  std::chrono::seconds patience = std::chrono::minutes(5);

 private:
  void send(Process::Event event);
  void pause(std::chrono::steady_clock::time_point start) const;

  // The output goes to a file, since a pipe would be full whenever the test is not reading.
  TemporaryFolder outputFolder_;
  Process process_;
  std::optional<int> exitCode_;
};

std::filesystem::path gpuowlProgram();

// Runs it to its end.
ProgramResult runProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                         const RunningProgram::Environment& environment = {});

// Runs one case of this test program, usually a hidden one, in a process of its own.
inline RunningProgram startTestCase(const std::filesystem::path& folder, const std::string& name) {
  return {Process::ownExecutable(), folder, {name}};
}

}  // namespace gpuowl
