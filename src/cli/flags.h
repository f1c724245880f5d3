// The table of flags: the one source for the parser and for the help.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gpuowl {

struct Options;

struct FlagValue {
  std::string text;
  std::filesystem::path base;  // where a relative path starts: empty on the command line

  std::filesystem::path path() const { return base / text; }
  bool isInConfig() const { return !base.empty(); }
};

enum class FlagGroup { action, test, device, files, foreign };

struct Flag {
  FlagGroup group;
  std::string_view name;
  std::string_view argument;  // empty for none, in [brackets] if it may be left out
  std::string_view help;
  void (*apply)(Options&, const FlagValue&);  // throws InputError
};

// In the order of the help.
std::span<const Flag> allFlags();

// All of -h but the devices.
std::string flagHelp();

}  // namespace gpuowl
