#include "support/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

namespace gpuowl {

namespace {

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentWith(const RunningProgram::Environment& additions) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.emplace_back(name).append("=").append(value);
  return entries;
}

}  // namespace

// The output goes to a file, since a pipe would block the program whenever the test is not reading.
RunningProgram::RunningProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                               const Environment& environment)
    : outputFile_(std::tmpfile(), std::fclose) {
  if (!outputFile_) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  arguments.insert(arguments.begin(), GPUOWL_PROGRAM);
  std::vector<std::string> variables = environmentWith(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, fileno(outputFile_.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  // Tests started in the background or under nohup would otherwise pass on the signals that they ignore.
  sigset_t allSignals;
  sigfillset(&allSignals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &allSignals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawn(&processId_, GPUOWL_PROGRAM, &actions, &attributes,
                                nullTerminated(arguments).data(), nullTerminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " GPUOWL_PROGRAM);
}

RunningProgram::~RunningProgram() {
  if (!running()) return;
  kill(processId_, SIGKILL);
  waitpid(processId_, nullptr, 0);
}

bool RunningProgram::running() {
  int status = 0;
  if (!exitCode_ && waitpid(processId_, &status, WNOHANG) == processId_) {
    exitCode_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exitCode_;
}

void RunningProgram::signal(int number) {
  if (running()) kill(processId_, number);
}

std::string RunningProgram::output() const {
  std::string text;
  std::array<char, 65536> buffer{};
  // The program shares the file's position, which pread leaves alone.
  while (true) {
    const ssize_t count =
        pread(fileno(outputFile_.get()), buffer.data(), buffer.size(), static_cast<off_t>(text.size()));
    if (count <= 0) return text;
    text.append(buffer.data(), count);
  }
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
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

ProgramResult runProgram(const std::filesystem::path& folder, std::vector<std::string> arguments,
                         const RunningProgram::Environment& environment) {
  return RunningProgram(folder, std::move(arguments), environment).wait();
}

}  // namespace gpuowl
