// A child process, for support/program.h. Each system has its own source file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuowl {

class Process {
 public:
  using Environment = std::map<std::string, std::string>;
  enum class Event { stop, hangUp, kill, suspend, resume };

  static std::filesystem::path ownExecutable();

  // `additions` go into this process's environment, and both outputs into `outputFile`.
  Process(const std::filesystem::path& executable, const std::filesystem::path& folder,
          std::vector<std::string> arguments, const Environment& additions,
          const std::filesystem::path& outputFile);

  // Nothing while it runs; 137 after a kill. Once it has given a code, nothing more may be called.
  std::optional<int> exitCode() const;
  void send(Event event) const;

 private:
  std::intptr_t id_ = 0;
};

}  // namespace gpuowl
