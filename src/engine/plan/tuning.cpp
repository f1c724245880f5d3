#include "engine/plan/tuning.h"

#include <fmt/core.h>

#include <random>
#include <sstream>

#include "base/embedded.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/system.h"
#include "base/version.h"
#include "engine/number_system.h"

namespace gpuowl {

namespace {

constexpr std::string_view tuningHeading = "gpuowl tuning 1";
constexpr std::string_view relianceExtension = "limit";
constexpr u64 largestTuningFile = 1 << 20;

Tuning storedTuning(const Device& device) {
  const auto file = tuningFile(device);
  try {
    return file ? parseTuning(readTextFile(*file, largestTuningFile)) : Tuning();
  } catch (const std::runtime_error&) {
    return {};  // most devices have no file
  }
}

// Other processes may do the same at once.
void replaceInCache(const std::filesystem::path& file, std::string_view text) {
  createFolders(file.parent_path());
  replaceFile(file, {asBytes(text)}, fmt::format(".{}", std::random_device()()));
}

}  // namespace

Tuning parseTuning(std::string_view text) {
  std::istringstream input{std::string(text)};
  std::string line;
  if (!std::getline(input, line) || line != tuningHeading) return {};
  Tuning tuning;
  while (!(input >> std::ws).eof()) {
    double microseconds = 0;
    std::getline(input >> microseconds >> std::ws, line);
    const std::optional<Plan> plan = parsePlan(line);
    if (!input || !plan || microseconds <= 0) return {};
    tuning[plan->transform] = {*plan, microseconds};
  }
  return tuning;
}

std::string formatTuning(const Tuning& tuning) {
  std::string text = fmt::format("{}\n", tuningHeading);
  for (const auto& [transform, timed] : tuning)
    text += fmt::format("{:.2f} {}\n", timed.microseconds, timed.plan.text);
  return text;
}

std::optional<std::filesystem::path> tuningFile(const Device& device) {
  const auto cache = userCacheFolder();
  if (!cache) return std::nullopt;
  const std::string key = fmt::format("{}\n{}\n{}", device.name, device.computeUnits, device.driver);
  return *cache / programName / "tuned" / (md5Of({asBytes(key)}) + ".txt");
}

Tuning loadTuning(const Device& device) {
  Tuning tuning = storedTuning(device);
  // The H100 and H200 in their SXM form.
  if (device.computeCapability == 90 && device.computeUnits == 132)
    tuning.merge(parseTuning(embeddedFile("cl/h100.plans")));
  return tuning;
}

void storeTuning(const Device& device, const TimedPlan& winner) {
  const auto file = tuningFile(device);
  if (!file) throw RunError("there is no cache folder to store the plan in: set HOME or XDG_CACHE_HOME");
  Tuning tuning = storedTuning(device);
  tuning[winner.plan.transform] = winner;
  replaceInCache(*file, formatTuning(tuning));
}

std::optional<Reliance> loadReliance(const Device& device) {
  auto file = tuningFile(device);
  try {
    return file ? relianceNamed(readTextFile(file->replace_extension(relianceExtension), largestTuningFile))
                : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void storeReliance(const Device& device, std::optional<Reliance> reliance) {
  auto file = tuningFile(device);
  if (!file) return;
  tryRemove(file->replace_extension(relianceExtension));
  try {
    if (reliance) replaceInCache(*file, nameOf(*reliance));
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): see the header
  }
}

}  // namespace gpuowl
