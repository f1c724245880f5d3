// How jobs are to be run, as the flags say. None of it changes an answer.
#pragma once

#include <any>
#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "engine/engine.h"
#include "store/test_choices.h"

namespace gpuowl {

// One deliberate fault, in the squaring whose result is iteration `iteration`.
struct Injection {
  Fault fault;
  u32 iteration = 0;
};

// "KIND@ITERATION" or "KIND@ITERATION:SEED". Throws InputError.
Injection parseInjection(std::string_view text);

struct JobSettings {
  u32 logStep = 20'000;
  std::optional<u32> iterations{};                              // stop after this many more
  std::optional<std::chrono::duration<double>> saveInterval{};  // each kind has its default
  std::optional<u32> shift{};                                   // at iteration 0; random if not given
  TestChoices choices{};
  EngineChoice engine{};
  std::string compilerOptions{};
  bool timeKernels = false;
  u32 workersPerDevice = 1;       // who share its memory
  std::optional<u64> expected{};  // res64
  std::vector<Injection> injections{};
  std::filesystem::path importFile{};
  std::string commandLine{};  // for the record

  // The settings that only one kind of work has, in a struct of its own: settings.of<FactorSettings>().
  template <class Own>
  Own& of() {
    return *std::any_cast<Own>(&own_.try_emplace(typeid(Own), Own()).first->second);
  }
  template <class Own>
  Own of() const {
    const auto found = own_.find(typeid(Own));
    return found == own_.end() ? Own() : std::any_cast<Own>(found->second);
  }

  // What in them could falsify a result, if anything.
  std::optional<std::string_view> unsafeSetting() const;

 private:
  std::map<std::type_index, std::any> own_;
};

}  // namespace gpuowl
