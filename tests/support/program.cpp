#include "support/program.h"

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "base/system.h"

namespace gpuowl {

namespace fs = std::filesystem;

fs::path gpuowlProgram() {
  const fs::path tests = Process::ownExecutable();
  return (tests.parent_path().parent_path() / "gpuowl").replace_extension(tests.extension());
}

RunningProgram::RunningProgram(const fs::path& folder, std::vector<std::string> arguments,
                               const Environment& environment)
    : RunningProgram(gpuowlProgram(), folder, std::move(arguments), environment) {}

RunningProgram::RunningProgram(const fs::path& executable, const fs::path& folder,
                               std::vector<std::string> arguments, const Environment& environment)
    : process_(executable, folder, std::move(arguments), environment, outputFolder_ / "output") {}

RunningProgram::~RunningProgram() {
  kill();
  while (running()) sleepFor(std::chrono::milliseconds(1));
}

bool RunningProgram::running() {
  if (!exitCode_) exitCode_ = process_.exitCode();
  return !exitCode_;
}

void RunningProgram::send(Process::Event event) {
  if (running()) process_.send(event);
}

std::string RunningProgram::output() const {
  std::ostringstream text;
  text << std::ifstream(outputFolder_ / "output", std::ios::binary).rdbuf();
  return text.str();
}

bool RunningProgram::waitForOutput(std::string_view text) {
  for (const auto start = std::chrono::steady_clock::now();; pause(start)) {
    const bool ended = !running();
    if (output().find(text) != std::string::npos) return true;
    if (ended) return false;
  }
}

ProgramResult RunningProgram::wait() {
  for (const auto start = std::chrono::steady_clock::now(); running();) pause(start);
  return {*exitCode_, output()};
}

void RunningProgram::pause(std::chrono::steady_clock::time_point start) const {
  if (std::chrono::steady_clock::now() - start > patience) {
    throw std::runtime_error("gpuowl seems to hang, after printing:\n" + output());
  }
  sleepFor(std::chrono::milliseconds(2));
}

ProgramResult runProgram(const fs::path& folder, std::vector<std::string> arguments,
                         const RunningProgram::Environment& environment) {
  return RunningProgram(folder, std::move(arguments), environment).wait();
}

}  // namespace gpuowl
