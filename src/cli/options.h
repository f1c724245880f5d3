// What the user asks for, gathered from the pool's config.txt, the work folder's, and the command line.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/devices.h"
#include "work/work_queue.h"

namespace gpuowl {

enum class Action { queue, single, replay, verify, selfTest, bench, tune, status, help, version };

// Where -results was given.
enum class ResultsChoice { none, config, commandLine };

struct Options {
  Action action = Action::queue;
  JobPointer work{};                     // single
  std::filesystem::path proofFile{};     // verify
  std::filesystem::path keptFolder{};    // replay
  bool quick = false;                    // selfTest
  std::vector<u32> exponents{};          // bench and tune; none for their own choice
  std::filesystem::path csvFile{};       // bench
  std::filesystem::path sourceFolder{};  // for -dump
  bool json = false;                     // status

  std::filesystem::path folder = ".";
  std::filesystem::path pool{};
  DeviceChoice devices{};
  u32 busyPercent = 100;
  bool exit75 = false;
  bool wait = false;
  std::optional<Layout> layout{};
  ResultsChoice resultsChoice = ResultsChoice::none;
  QueueSettings queue{};  // what all of them share
  std::vector<QueueSettings>
      queues{};  // queue, single and status: at least one, and those of a folder together
  JobSettings job{};

  std::vector<std::string> notices{};  // about what was ignored
};

// Refuses, with InputError, all that can be seen to be wrong without a device. Changes no file.
Options readOptions(const std::vector<std::string>& arguments);

}  // namespace gpuowl
