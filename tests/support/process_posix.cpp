#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "support/environment.h"
#include "support/process.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentWith(const Process::Environment& additions) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!additions.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : additions) entries.emplace_back(name).append("=").append(value);
  return entries;
}

}  // namespace

fs::path Process::ownExecutable() { return fs::read_symlink("/proc/self/exe"); }

Process::Process(const fs::path& executable, const fs::path& folder, std::vector<std::string> arguments,
                 const Environment& additions, const fs::path& outputFile) {
  arguments.insert(arguments.begin(), executable);
  std::vector<std::string> variables = environmentWith(additions);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, outputFile.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  // Tests started in the background or under nohup would otherwise pass on the signals that they ignore.
  sigset_t allSignals;
  sigfillset(&allSignals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &allSignals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawn(&child, executable.c_str(), &actions, &attributes,
                                nullTerminated(arguments).data(), nullTerminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot start " + executable.string());
  id_ = child;
}

std::optional<int> Process::exitCode() const {
  int status = 0;
  if (waitpid(id_, &status, WNOHANG) != id_) return std::nullopt;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void Process::send(Event event) const {
  constexpr std::array signalOfEvent{SIGTERM, SIGHUP, SIGKILL, SIGSTOP, SIGCONT};
  kill(id_, signalOfEvent.at(static_cast<size_t>(event)));
}

void EnvironmentVariable::set(const std::optional<fs::path>& value) const {
  if (value) {
    setenv(name_.c_str(), value->c_str(), 1);
  } else {
    unsetenv(name_.c_str());
  }
}

}  // namespace gpuowl
