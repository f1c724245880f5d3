// Runs the built gpuowl binary as a user would, for end-to-end tests.
#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuowl {

struct ProgramResult {
  int exitCode = 0;    // 128 plus the signal's number if a signal ended it
  std::string output;  // standard output and standard error together
};

class RunningProgram {
 public:
  // Added to the tests' own environment.
  using Environment = std::map<std::string, std::string>;

  RunningProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                 const Environment& environment = {});
  RunningProgram(const RunningProgram&) = delete;
  RunningProgram& operator=(const RunningProgram&) = delete;
  // Kills the program if it is still running.
  ~RunningProgram();

  bool running();
  // Does nothing once the program has ended.
  void signal(int number);
  // All that it has printed so far.
  std::string output() const;

  // Both throw, with the output so far, once `patience` has passed: a hang fails its test.
  // False if the program ended without printing `text`.
  bool waitForOutput(std::string_view text);
  ProgramResult wait();

  std::chrono::seconds patience = std::chrono::minutes(5);

 private:
  void pause(std::chrono::steady_clock::time_point start) const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> outputFile_;
  int processId_ = 0;
  std::optional<int> exitCode_;
};

// Runs it to its end.
ProgramResult runProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                         const RunningProgram::Environment& environment = {});

}  // namespace gpuowl
