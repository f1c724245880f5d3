#include "cli/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <iomanip>
#include <sstream>

#include "base/files.h"
#include "cli/flags.h"
#include "cli/folder_layout.h"
#include "engine/lengths.h"
#include "jobs/kinds.h"
#include "run/test_job.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;
namespace po = boost::program_options;

namespace {

po::options_description describeFlags() {
  po::options_description description;
  for (const Flag& flag : allFlags()) {
    auto* const value = po::value<std::string>();
    if (flag.argument.empty()) value->zero_tokens();
    if (flag.argument.starts_with('[')) value->implicit_value("");
    description.add_options()(std::string(flag.name).c_str(), value);
  }
  return description;
}

// A number after -twin is the exponent, not the flag's value.
std::vector<po::option> freeExponents(std::vector<po::option> options) {
  for (size_t index = 0; index < options.size(); ++index) {
    po::option& option = options[index];
    if (option.string_key != "twin" || option.value.empty() || !isDecimal(option.value.front().substr(0, 1)))
      continue;
    const po::option exponent("", std::exchange(option.value, {}));
    options.insert(options.begin() + static_cast<std::ptrdiff_t>(index) + 1, exponent);
  }
  return options;
}

std::vector<po::option> parseWords(const std::vector<std::string>& words) {
  using namespace po::command_line_style;
  static const po::options_description description = describeFlags();
  try {
    return po::command_line_parser(words)
        .options(description)
        .style(allow_long | long_allow_adjacent | long_allow_next | allow_long_disguise |
               long_case_insensitive)
        .run()
        .options;
  } catch (const po::unknown_option& error) {
    throw InputError(fmt::format("unknown flag {}: gpuowl -h lists them", excerpt(error.get_option_name())));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

// Boost takes an unknown word with one dash for a value.
void refuseUnknownFlag(std::string_view word) {
  if (word.starts_with('-') && !isDecimal(word.substr(1, 1))) {
    throw InputError(fmt::format("unknown flag {}: gpuowl -h lists them", excerpt(word)));
  }
}

// The one flag whose letter case counts: gpuowl 7's -D is a step of P-1, and -d the device.
const Flag& flagOf(const po::option& option) {
  static constexpr Flag step = {FlagGroup::foreign, "D", "X", "", nullptr};
  if (option.string_key == "d" && option.original_tokens.front().find("-D") <= 1) return step;
  return *std::ranges::find(allFlags(), option.string_key.empty() ? "ll" : option.string_key, &Flag::name);
}

void applyFlag(Options& options, const Flag& flag, const FlagValue& value) {
  if (flag.group == FlagGroup::foreign) {
    options.notices.push_back(fmt::format("-{} is another program's flag, and is ignored", flag.name));
    return;
  }
  const bool isPath = flag.argument == "FILE" || flag.argument == "FOLDER";
  if (isPath && value.text.empty()) throw InputError("the path is empty");
  flag.apply(options, value);
}

// `configFolder` is empty for the command line.
void applyWords(Options& options, const std::vector<std::string>& words, const fs::path& configFolder) {
  std::string action;
  for (const po::option& option : freeExponents(parseWords(words))) {
    const bool isBare = option.string_key.empty();
    const Flag& flag = flagOf(option);
    const FlagValue value{option.value.empty() ? "" : option.value.front(), configFolder};
    const std::string shown = isBare ? excerpt(value.text) : '-' + option.string_key;
    if (isBare || flag.argument.starts_with('[')) refuseUnknownFlag(value.text);
    if (!configFolder.empty() && isBare) {
      throw InputError(fmt::format("{} belongs to no flag: a value with spaces goes in quotes", shown));
    }
    if (!configFolder.empty() && flag.name == "dir") throw InputError("-dir works only on the command line");
    try {
      applyFlag(options, flag, value);
    } catch (const InputError& error) {
      if (isBare) throw;
      throw InputError(fmt::format("{}: {}", shown, error.what()));
    }
    if (options.action == Action::help) return;
    if (flag.group == FlagGroup::action && !action.empty()) {
      throw InputError(fmt::format("{} and {} cannot be done in one run", action, shown));
    }
    if (flag.group == FlagGroup::action) action = shown;
  }
}

// Each opening quote with those that close it. Word processors and web pages turn plain ones into the others.
struct Quote {
  std::string_view opening;
  std::array<std::string_view, 3> closing;
};
constexpr Quote quotes[] = {{"\"", {"\"", "”", "“"}},
                            {"“", {"”", "“", "\""}},
                            {"„", {"“", "”", "\""}},
                            {"”", {"”", "\""}},
                            {"'", {"'"}},
                            {"‘", {"’", "'"}},
                            {"‚", {"‘", "’", "'"}},
                            {"«", {"»"}}};

const Quote* openingQuote(std::string_view word) {
  const Quote* const quote =
      std::ranges::find_if(quotes, [&](const Quote& each) { return word.starts_with(each.opening); });
  return quote == std::end(quotes) ? nullptr : quote;
}

// Quotes count only at the start of a word, and nothing escapes, so that O'Brien and C:\pool stay as they
// are.
std::vector<std::string> splitIntoWords(std::string_view line) {
  std::vector<std::string> words;
  while (!(line = trimmed(line)).empty() && !line.starts_with('#')) {
    const Quote* const quote = openingQuote(line);
    if (quote == nullptr) {
      line.remove_prefix(words.emplace_back(line.substr(0, line.find_first_of(" \t"))).size());
      continue;
    }
    line.remove_prefix(quote->opening.size());
    const auto closing = std::ranges::find_if(quote->closing, [&](std::string_view each) {
      return !each.empty() && line.find(each) != std::string_view::npos;
    });
    if (closing == quote->closing.end()) throw InputError("a quote is not closed");
    line.remove_prefix(words.emplace_back(line.substr(0, line.find(*closing))).size() + closing->size());
  }
  return words;
}

// A shell takes them for letters, and splits the value at its spaces.
void refuseCurlyQuotes(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const Quote* const quote = openingQuote(argument);
    if (quote != nullptr && quote->opening.size() > 1) {
      throw InputError(fmt::format("{} begins with a curly quote: use a plain one, \"", excerpt(argument)));
    }
  }
}

void applyConfig(Options& options, const fs::path& folder) {
  // Boost's time grows with the square of the words on a line.
  constexpr u64 largestConfig = 1 << 18;
  constexpr size_t longestLine = 8192;
  const fs::path path = (folder / "config.txt").lexically_normal();
  if (!fs::exists(path)) return;
  const std::string text = readTextFile(path, largestConfig);
  std::string place = fmt::format("'{}'", path.string());
  try {
    for (const TextLine& line : splitLines(text)) {
      place = fmt::format("'{}', line {}", path.string(), line.number);
      if (line.content.size() > longestLine)
        throw InputError(fmt::format("it is longer than {} bytes", longestLine));
      if (line.content.starts_with('!')) {
        options.notices.emplace_back(
            "the ! lines of config.txt are another program's tuning, and are ignored");
      } else {
        applyWords(options, splitIntoWords(line.content), folder);
      }
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", place, error.what()));
  }
}

// As it could be typed again.
std::string commandLineText(const std::vector<std::string>& arguments) {
  std::ostringstream text;
  for (const std::string& argument : arguments) {
    if (&argument != arguments.data()) text << ' ';
    const bool isPlain = !argument.empty() && argument.find_first_of(" \t\"'") == std::string::npos;
    isPlain ? text << argument : text << std::quoted(argument);
  }
  return text.str();
}

void requireFolder(const fs::path& folder, std::string_view what) {
  std::error_code error;
  if (fs::is_directory(folder, error)) return;
  throw InputError(fmt::format("cannot use the {} '{}': {}", what, folder.string(),
                               error ? error.message() : "it is not a folder"));
}

// The command line wins over the folder's config.txt, and that over the pool's, though only they name it.
Options gather(const std::vector<std::string>& arguments) {
  const auto layered = [&](const std::vector<fs::path>& configFolders) {
    Options options;
    for (const fs::path& folder : configFolders) applyConfig(options, folder);
    applyWords(options, arguments, {});
    return options;
  };
  refuseCurlyQuotes(arguments);
  Options options = layered({});
  if (options.action == Action::help || options.action == Action::version) return options;
  const fs::path folder = options.folder;
  requireFolder(folder, "work folder");
  options = layered({folder});
  const fs::path pool = options.pool;
  if (pool.empty()) return options;
  requireFolder(pool, "pool");
  if (fs::equivalent(pool, folder)) return options;
  options = layered({pool, folder});
  options.pool = pool;
  options.queue.ownFolder = folder;
  if (fs::exists(folder / "worktodo.txt")) {
    options.notices.emplace_back("with -pool, the work folder's own worktodo.txt is not read");
  }
  return options;
}

// Results in a file that has another use would spoil it, be lost, or wait for ever for its lock.
void requireOwnResultsFile(const Options& options, const fs::path& results) {
  requireFolder(results.parent_path(), "folder of the results");
  if (fs::is_directory(results))
    throw InputError(fmt::format("-results: '{}' is a folder", results.string()));

  const auto isResults = [&](const fs::path& other) {
    std::error_code ignored;
    const auto resolved = [&](const fs::path& path) {
      return fs::weakly_canonical(fs::absolute(followLinks(path)), ignored);
    };
    return fs::equivalent(results, other, ignored) || resolved(results) == resolved(other);
  };
  std::vector<fs::path> others = {options.folder / "config.txt"};
  for (const QueueSettings& queue : options.queues) {
    others.insert(others.end(), {options.folder / queue.logName, queue.folder / queue.logName,
                                 queue.folder / "config.txt"});
    for (const char* const extension : {".txt", ".txt.tmp", ".add", ".add.txt", ".undone"}) {
      others.push_back(queue.queueFile().replace_extension(extension));
    }
  }
  if (results.extension() == ".lck" || std::ranges::any_of(others, isResults)) {
    throw InputError(fmt::format("the results cannot go to '{}', which has another use",
                                 results.lexically_normal().string()));
  }
}

void requireFitting(const Options& options) {
  const JobSettings& test = options.job;
  const bool isSingle = options.action == Action::single;
  const bool isOneTest = isSingle && dynamic_cast<const TestJob*>(options.work.get()) != nullptr;
  if (test.expected && !isOneTest) throw InputError("-expect needs one test, given by its exponent");
  if (!test.importFile.empty() && !isOneTest)
    throw InputError("-import goes only with -ll or -prp, or alone");
  if (isSingle && !options.work->hasIterations() && (test.iterations || !test.injections.empty())) {
    throw InputError("-iters and -inject apply to a test, and not to -tf");
  }
  if (!options.csvFile.empty() && options.action != Action::bench)
    throw InputError("-csv goes only with -bench");
  if (isSingle) options.work->requireRunnable(test);
  for (const u32 exponent : options.exponents) requireUsable(exponent, test.engine.length, test.engine.type);
  if (!isSingle && options.action != Action::queue) return;
  for (const QueueSettings& queue : options.queues) requireOwnResultsFile(options, queue.resultsFile());
}

}  // namespace

Options readOptions(const std::vector<std::string>& arguments) {
  Options options = gather(arguments);
  if (options.action == Action::help || options.action == Action::version) return options;
  options.job.commandLine = commandLineText(arguments);
  options.queue.pooled = !options.pool.empty();
  options.queue.folder = options.queue.pooled ? options.pool : options.folder;
  if (options.action == Action::queue && !options.job.importFile.empty()) {
    options.action = Action::single;
    options.work = jobSavedIn(options.job.importFile);
  }
  if (options.action == Action::queue || options.action == Action::single ||
      options.action == Action::status) {
    applyFolderLayout(options);
  }
  requireFitting(options);
  std::ranges::sort(options.notices);
  options.notices.erase(std::unique(options.notices.begin(), options.notices.end()), options.notices.end());
  return options;
}

}  // namespace gpuowl
