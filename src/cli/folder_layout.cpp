#include "cli/folder_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/files.h"
#include "cli/ini_file.h"
#include "jobs/kinds.h"
#include "jobs/tf/factor_job.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

// Keeps out a copy that was named for its date.
constexpr u32 largestQueueNumber = 99;

// A reason to read a folder in one way.
struct LayoutSign {
  Layout layout = Layout::gpuowl;
  std::string reason{};
};

// The N of each worktodo-N.txt and worktodo-N.add.
std::set<u32> queueNumbersIn(const fs::path& folder) {
  constexpr std::string_view prefix = "worktodo-";
  std::set<u32> numbers;
  for (const fs::path& path : listFolder(folder)) {
    const std::string stem = path.stem().string();
    if (!stem.starts_with(prefix) || (path.extension() != ".txt" && path.extension() != ".add")) continue;
    const std::optional<u32> number = toNumber<u32>(stem.substr(prefix.size()));
    if (number && *number <= largestQueueNumber && stem.ends_with(fmt::format("-{}", *number)))
      numbers.insert(*number);
  }
  return numbers;
}

std::string numberedQueueName(u32 number) { return fmt::format("worktodo-{}.txt", number); }

// The queue, or its file of additions, if that has lines.
std::optional<std::string> fileWithWork(const fs::path& queue) {
  for (const fs::path& file : {queue, fs::path(queue).replace_extension(".add")}) {
    try {
      if (parseWorktodo(QueueFile::peek(file), allKinds()).empty()) continue;
    } catch (const std::runtime_error&) {
      // It may hold anything.
    }
    return file.filename().string();
  }
  return std::nullopt;
}

// Among the queues that this layout does not read.
std::optional<std::string> unreadWork(const fs::path& folder, Layout layout) {
  const std::set<u32> numbers = queueNumbersIn(folder);
  if (layout == Layout::prpll) return fileWithWork(folder / "worktodo.txt");
  for (const u32 number : numbers) {
    if (auto file = fileWithWork(folder / numberedQueueName(number))) return file;
  }
  return std::nullopt;
}

std::vector<LayoutSign> signsIn(const fs::path& folder, IniFile& primeNet) {
  std::vector<LayoutSign> signs;
  for (const Layout layout : layouts) {
    const std::string value = upperCase(primeNet.take(nameOf(layout)).value_or(""));
    if (value == "TRUE" || value == "1" || value == "YES" || value == "ON") {
      signs.push_back({layout, fmt::format("prime.ini has {} = True", nameOf(layout))});
    }
  }
  if (!signs.empty()) return signs;

  for (const Layout layout : {Layout::mfaktc, Layout::mfakto}) {
    const std::string name = fmt::format("{}.ini", nameOf(layout));
    if (fs::exists(folder / name)) signs.push_back({layout, "it holds " + name});
  }
  if (signs.empty() && fs::exists(folder / "worktodo.txt"))
    signs.push_back({Layout::gpuowl, "it holds worktodo.txt"});
  // An empty queue is only a leftover beside another.
  if (const std::optional<std::string> numbered = unreadWork(folder, Layout::gpuowl)) {
    if (!unreadWork(folder, Layout::prpll))
      std::erase_if(signs, [](const LayoutSign& sign) { return sign.layout == Layout::gpuowl; });
    signs.push_back({Layout::prpll, fmt::format("{} holds work", *numbered)});
  } else if (const std::set<u32> numbers = queueNumbersIn(folder); signs.empty() && !numbers.empty()) {
    signs.push_back({Layout::prpll, "it holds " + numberedQueueName(*numbers.begin())});
  }
  return signs;
}

LayoutSign recognise(Options& options, IniFile& primeNet) {
  const fs::path& folder = options.queue.folder;
  if (options.layout) {
    if (const auto file = unreadWork(folder, *options.layout)) {
      options.notices.push_back(
          fmt::format("with -layout {}, {} is not read", nameOf(*options.layout), *file));
    }
    return {*options.layout, "-layout says so"};
  }
  std::vector<LayoutSign> signs = signsIn(folder, primeNet);
  if (signs.empty()) return {};
  if (const auto file = unreadWork(folder, signs[0].layout); file && signs.size() == 1) {
    signs.push_back(
        {signs[0].layout == Layout::prpll ? Layout::gpuowl : Layout::prpll, *file + " holds work"});
  }
  if (signs.size() == 1) return signs[0];
  throw InputError(
      fmt::format("the folder '{}' can be read two ways: as {}'s, since {}, and as {}'s, since {}. Move away "
                  "what is left "
                  "over, or choose with -layout {} or -layout {}",
                  folder.string(), nameOf(signs[0].layout), signs[0].reason, nameOf(signs[1].layout),
                  signs[1].reason, nameOf(signs[0].layout), nameOf(signs[1].layout)));
}

// The file names come from AutoPrimeNet first, since it must find the results.
void applyIniFiles(Options& options, IniFile& primeNet) {
  QueueSettings& queue = options.queue;
  const bool factoring = queue.layout != Layout::gpuowl;
  const std::string name = factoring ? fmt::format("{}.ini", nameOf(queue.layout)) : "CUDALucas.ini";
  IniFile program(queue.folder / name);

  const std::string queueName = program.take("WorkFile").value_or("worktodo.txt");
  const std::string resultsName = factoring ? program.take("JSONResultsFile").value_or("results.json.txt")
                                            : program.take("ResultsFile").value_or("results.txt");
  queue.queueName = primeNet.take("work_file").value_or(queueName);
  if (options.resultsChoice == ResultsChoice::none)
    queue.resultsName = primeNet.take("results_file").value_or(resultsName);

  for (const auto& [key, field] :
       {std::pair{"V5UserID", &queue.reporter.user}, {"ComputerID", &queue.reporter.computer}}) {
    const std::optional<std::string> value = program.take(key);
    if (!value || !field->empty()) continue;
    try {
      requireUtf8(*field = *value);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} in {}: {}", key, name, error.what()));
    }
  }
  if (program.take("StopAfterFactor") == "0") options.job.of<FactorSettings>().wholeRange = true;
  if (const std::vector<std::string> keys = program.keysLeft(); !keys.empty()) {
    options.notices.push_back(fmt::format("these settings in {} only tune that program, and are ignored: {}",
                                          name, fmt::join(keys, ", ")));
  }
}

std::vector<QueueSettings> numberedQueues(const Options& options, const QueueSettings& model,
                                          const std::set<u32>& numbers) {
  const auto resultsName = [&](u32 number) -> fs::path {
    if (options.resultsChoice == ResultsChoice::commandLine) return model.resultsName;
    return fmt::format("results-{}.txt", number);
  };
  std::vector<QueueSettings> queues;
  for (const u32 number : numbers) {
    QueueSettings& queue = queues.emplace_back(model);
    queue.layout = Layout::prpll;
    queue.showsProgress = true;
    queue.queueName = numberedQueueName(number);
    queue.resultsName = resultsName(number);
    queue.logName = fmt::format("gpuowl-{}.log", number);
    for (const u32 other : numbers) {
      if (other != number) queue.siblings.push_back({numberedQueueName(other), resultsName(other)});
    }
  }
  return queues;
}

std::string describeQueues(const std::vector<QueueSettings>& queues) {
  std::vector<std::string> pairs;
  pairs.reserve(queues.size());
  for (const QueueSettings& queue : queues) {
    pairs.push_back(fmt::format("{} into {}", queue.queueName.string(), queue.resultsName.string()));
  }
  return fmt::format("working {}", fmt::join(pairs, ", "));
}

// PRPLL moves each line from its pool to a queue in its own folder, where its saves are too.
void addOwnQueues(Options& options) {
  QueueSettings own = options.queue;
  own.folder = std::exchange(own.ownFolder, {});
  own.pooled = false;
  const std::vector<QueueSettings> queues = numberedQueues(options, own, queueNumbersIn(own.folder));
  if (queues.empty()) return;
  options.notices.push_back("besides the pool, the work folder has PRPLL's queues: " +
                            describeQueues(queues));
  options.queues.insert(options.queues.begin(), queues.begin(), queues.end());
}

}  // namespace

void applyFolderLayout(Options& options) {
  QueueSettings& queue = options.queue;
  IniFile primeNet(queue.folder / "prime.ini", "PrimeNet");
  const LayoutSign sign = recognise(options, primeNet);
  queue.layout = sign.layout;
  if (sign.layout == Layout::prpll) {
    std::set<u32> numbers = queueNumbersIn(queue.folder);
    // Their files may be yet to come.
    const u32 served =
        std::min(toNumber<u32>(primeNet.take("NumWorkers").value_or("")).value_or(1), largestQueueNumber + 1);
    for (u32 number = 0; number < std::max(served, options.job.workersPerDevice); ++number)
      numbers.insert(number);
    options.queues = numberedQueues(options, queue, numbers);
    if (options.resultsChoice == ResultsChoice::config) {
      options.notices.emplace_back(
          "-results in config.txt is ignored in PRPLL's folder, as PRPLL ignores it");
    }
  } else {
    applyIniFiles(options, primeNet);
    // From a log that one test has to itself, AutoPrimeNet needs nothing more.
    queue.showsProgress = sign.layout != Layout::gpuowl || queue.pooled || options.job.workersPerDevice > 1 ||
                          options.devices.mayBeSeveral() || fs::exists(queue.folder / "prime.ini");
    options.queues = {queue};
  }
  if (sign.layout != Layout::gpuowl || queue.queueName != "worktodo.txt" ||
      (options.resultsChoice == ResultsChoice::none && queue.resultsName != "results.txt")) {
    options.notices.push_back(fmt::format(
        "this is {}'s folder{}{}: {}", sign.layout == Layout::prpll ? "PRPLL" : nameOf(sign.layout),
        sign.reason.empty() ? "" : ", since ", sign.reason, describeQueues(options.queues)));
  }
  if (!queue.ownFolder.empty()) addOwnQueues(options);
}

void nameForeignWork(const std::vector<QueueSettings>& queues, Kinds kinds, const Log& log) try {
  std::set<fs::path> saves;
  for (const QueueSettings& queue : queues) {
    for (const fs::path& folder : {queue.folder, queue.ownFolder}) {
      if (folder.empty()) continue;
      for (const fs::path& save : listForeignSaves(folder)) saves.insert(save.lexically_normal());
    }
  }
  for (const QueueSettings& queue : queues) {
    const std::string text = saves.empty() ? "" : QueueFile::peek(queue.queueFile());
    for (const WorkLine& line : parseWorktodo(text, kinds)) {
      if (!line.assignment || saves.empty()) continue;
      for (const fs::path& save : line.assignment->job->foreignSaves(queue.folder))
        saves.erase(save.lexically_normal());
    }
  }
  // PRPLL and gpuowl keep several saves of a job, which begin with its exponent: the newest stands for all.
  std::map<fs::path, fs::path> newest;
  for (const fs::path& save : saves) {
    const bool isGrouped = isDecimal(save.filename().string().substr(0, 1));
    newest[isGrouped ? save.parent_path() / save.extension() : save] = save;
  }
  std::set<std::string> names;
  for (const auto& [group, save] : newest) names.insert(save.string());
  if (names.empty()) return;
  log.write(
      fmt::format("another program has begun work that is not continued, since no line asks for it or its "
                  "kind cannot be imported. Its saves stay: '{}'",
                  fmt::join(names, "', '")));
} catch (const std::runtime_error& error) {
  log.error(fmt::format("other programs' saves cannot be listed: {}", error.what()));
}

}  // namespace gpuowl
