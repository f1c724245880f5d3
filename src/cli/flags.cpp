#include "cli/flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/options.h"
#include "engine/lengths.h"
#include "jobs/ll/ll_kind.h"
#include "jobs/pm1/pm1_kind.h"
#include "jobs/prp/proof_file.h"
#include "jobs/prp/prp_kind.h"
#include "jobs/tf/tf_kind.h"
#include "work/text.h"

namespace gpuowl {

namespace {

u32 parseTestExponent(std::string_view text) {
  return parseWholeNumber(text, "the exponent", 0, largestSupportedExponent());
}

u32 parseCount(const FlagValue& value, u32 least, u32 most = ~u32{0}) {
  return parseWholeNumber(value.text, "the value", least, most);
}

// For a flag that may be followed by one word.
bool hasWord(const FlagValue& value, std::string_view word) {
  if (!value.text.empty() && upperCase(value.text) != upperCase(word)) {
    throw InputError(fmt::format("only '{}' may follow it, not {}", word, excerpt(value.text)));
  }
  return !value.text.empty();
}

void askForLucasLehmer(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = lucasLehmerJob(parseTestExponent(value.text));
}

void askForPrp(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = prpJob(parseTestExponent(value.text));
}

void askForFactors(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = factoringKind().parse({.text = value.text, .fields = splitAtCommas(value.text)}).job;
}

void askForPMinus1(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = pm1::parseJob(value.text);
}

template <Action Measurement>
void askForMeasurement(Options& options, const FlagValue& value) {
  options.action = Measurement;
  options.exponents.clear();
  if (value.text.empty()) return;
  for (const std::string_view text : splitAtCommas(value.text))
    options.exponents.push_back(parseTestExponent(text));
}

void askForProofCheck(Options& options, const FlagValue& value) {
  options.action = Action::verify;
  options.proofFile = value.path();
}

void askForReplay(Options& options, const FlagValue& value) {
  options.action = Action::replay;
  options.keptFolder = value.path();
}

void askForSelfTest(Options& options, const FlagValue& value) {
  options.action = Action::selfTest;
  options.quick = hasWord(value, "quick");
}

void askForStatus(Options& options, const FlagValue& value) {
  options.action = Action::status;
  options.json = hasWord(value, "json");
}

template <Action Plain>
void askFor(Options& options, const FlagValue& /*value*/) {
  options.action = Plain;
}

// Other programs also take a shape (1K:13:256), a list, a range (7M-8M) and a step (+2), and a config.txt
// that was theirs may name a length that only they have.
void setLength(Options& options, const FlagValue& value) {
  try {
    options.job.engine.length = parseLength(value.text);
  } catch (const InputError&) {
    const bool isLength = value.text.find_first_of(":,+-") == std::string::npos;
    const bool isTheirs =
        !value.text.empty() && value.text.find_first_not_of("0123456789.KkMm:,+-") == std::string::npos;
    if ((isLength && !value.isInConfig()) || (!isTheirs && value.text.find(':') == std::string::npos)) throw;
    options.job.engine.length = 0;
    options.notices.push_back(fmt::format("-fft {} is another program's tuning, and is ignored", value.text));
  }
}

void setTransform(Options& options, const FlagValue& value) {
  const std::string name = upperCase(value.text);
  options.job.engine.type.reset();
  std::string known = "auto";
  for (const NumberType type : numberTypes) {
    if (name == upperCase(nameOf(type))) options.job.engine.type = type;
    known += fmt::format(", {}", nameOf(type));
  }
  if (!options.job.engine.type && name != "AUTO") {
    throw InputError(fmt::format("it takes one of {}, not {}", known, excerpt(value.text)));
  }
}

void setTwin(Options& options, const FlagValue& value) {
  options.job.choices.twin = hasWord(value, "mixed") ? TwinMode::mixed : TwinMode::always;
}

void setExpected(Options& options, const FlagValue& value) {
  constexpr size_t digitCount = 16;
  const std::string text = upperCase(value.text);
  const std::string digits = text.substr(text.starts_with("0X") ? 2 : 0);
  options.job.expected = toNumber<u64>(digits, 16);
  if (!options.job.expected || digits.size() != digitCount) {
    throw InputError(fmt::format("a res64 has {} hex digits, unlike {}", digitCount, excerpt(value.text)));
  }
}

void setSaveInterval(Options& options, const FlagValue& value) {
  constexpr double most = 1e7;
  const std::optional<double> seconds = toNumber<double>(value.text, std::chars_format::fixed);
  if (!seconds || !(*seconds > 0 && *seconds <= most)) {
    throw InputError(
        fmt::format("the seconds must be above 0 and at most {}, not {}", most, excerpt(value.text)));
  }
  options.job.saveInterval = std::chrono::duration<double>(*seconds);
}

void setThrottle(Options& options, const FlagValue& value) {
  options.busyPercent =
      parseWholeNumber(value.text.substr(0, value.text.size() - (value.text.ends_with('%') ? 1 : 0)),
                       "the percentage", 1, 100);
}

void setClaimTime(Options& options, const FlagValue& value) {
  options.queue.locks.lease = std::chrono::seconds(parseCount(value, 3 * FileLock::renewalInterval.count()));
}

void setLogStep(Options& options, const FlagValue& value) { options.job.logStep = parseCount(value, 1); }

template <DeviceChoice::By Key>
void setDevices(Options& options, const FlagValue& value) {
  options.devices = parseDeviceChoice(Key, value.text);
}

void setCompilerOptions(Options& options, const FlagValue& value) {
  options.job.compilerOptions = value.text;
}

void setKernelTiming(Options& options, const FlagValue& value) {
  hasWord(value, "kernels");
  options.job.timeKernels = true;
}

void setResults(Options& options, const FlagValue& value) {
  options.queue.resultsName = value.text;
  options.resultsChoice = value.isInConfig() ? ResultsChoice::config : ResultsChoice::commandLine;
}

void setLayout(Options& options, const FlagValue& value) {
  const auto* const layout =
      std::ranges::find(layouts, upperCase(value.text), [](Layout each) { return upperCase(nameOf(each)); });
  if (layout == layouts.end()) {
    throw InputError(fmt::format("it takes gpuowl, prpll, mfaktc or mfakto, not {}", excerpt(value.text)));
  }
  options.layout = *layout;
}

template <std::string Reporter::*Name>
void setName(Options& options, const FlagValue& value) {
  requireUtf8(value.text);
  options.queue.reporter.*Name = value.text;
}

constexpr Flag foreignFlag(std::string_view name, std::string_view argument) {
  return {FlagGroup::foreign, name, argument, "", nullptr};
}

using enum FlagGroup;
using Value = const FlagValue&;

// clang-format off
constexpr Flag flagTable[] = {
  {action, "ll", "P", "prove 2^P-1 prime or not, by the Lucas-Lehmer test; the same as a bare P", askForLucasLehmer},
  {action, "prp", "P", "test whether 2^P-1 is a probable prime, and write a proof of the work", askForPrp},
  {action, "tf", "P,LO,HI", "search for factors of 2^P-1 from 2^LO to 2^HI", askForFactors},
  {action, "pm1", "P[,B1[,B2]]", "search for factors of 2^P-1 by the P-1 method", askForPMinus1},
  {action, "verify", "FILE", "check the proof of anyone's -prp test", askForProofCheck},
  {action, "replay", "FOLDER", "repeat a test between the checkpoints that -savestep has kept there", askForReplay},
  {action, "selftest", "[quick]", "check the device against known results", askForSelfTest},
  {action, "bench", "[P,P,...]", "measure the speed", askForMeasurement<Action::bench>},
  {action, "tune", "[P,P,...]", "find the fastest settings for the device, and use them from now on", askForMeasurement<Action::tune>},
  {action, "status", "[json]", "show the work in the folder, its time, and why any was left undone", askForStatus},
  {action, "version", "", "show the version", askFor<Action::version>},
  {action, "h", "", "show this help and the devices", askFor<Action::help>},
  {action, "help", "", "the same as -h", askFor<Action::help>},

  {test, "iters", "N", "stop after N more iterations; a whole test has about P",
   [](Options& options, Value value) { options.job.iterations = parseCount(value, 1); }},
  {test, "transform", "TYPE", "multiply in floating point (fp64), in integers (integer), or in\n"
                              "whichever is faster on the device (auto, the default)", setTransform},
  {test, "fft", "SIZE", "how many pieces the number is cut into for multiplying, such as 4M\n"
                        "or 896K (default: the fastest safe size)", setLength},
  {test, "shift", "N", "rotate the number by N bits at the start, so that two runs share no\n"
                       "data (default: a random N)",
   [](Options& options, Value value) { options.job.shift = parseCount(value, 0); }},
  {test, "expect", "RES64", "compare the last 16 hex digits of the result, or with -iters of the\n"
                            "last iteration: MATCH, or MISMATCH and exit code 1", setExpected},
  {test, "twin", "[mixed]", "run a Lucas-Lehmer test twice side by side, to catch every fault;\n"
                            "mixed: once in fp64 and once in integers; two devices: -device A,B", setTwin},
  {test, "notwin", "", "never run twice, not even after a hardware error",
   [](Options& options, Value) { options.job.choices.twin = TwinMode::never; }},
  {test, "proof", "N", "the proof's power: each step up doubles the disk used and halves the\n"
                       "work of checking; 0 for no proof (default: by exponent)",
   [](Options& options, Value value) { options.job.choices.proofPower = parseCount(value, 0, largestProofPower); }},
  {test, "import", "FILE", "continue from another program's save file, or a kept checkpoint",
   [](Options& options, Value value) { options.job.importFile = value.path(); }},
  {test, "inject", "KIND@ITERATION", "cause a fault, to see the checks work: flip, zero, two, nan, stall\n"
                                     "or memory",
   [](Options& options, Value value) { options.job.injections.push_back(parseInjection(value.text)); }},
  {test, "wholerange", "", "search the whole range, even after a factor is found",
   [](Options& options, Value) { options.job.of<FactorSettings>().wholeRange = true; }},
  {test, "B1", "N", "the bound of P-1's stage 1, unless its line has one (default: the one\n"
                    "that saves most time)",
   [](Options& options, Value value) { options.job.of<pm1::Settings>().bounds.b1 = pm1::parseBounds(value.text, "0").b1; }},
  {test, "B2", "N", "the same for stage 2; equal to B1 leaves that out",
   [](Options& options, Value value) { options.job.of<pm1::Settings>().bounds.b2 = pm1::parseBounds("0", value.text).b2; }},
  {test, "stage2", "METHOD", "P-1's stage 2 by pairing, by a polynomial, or by whichever is faster\n"
                             "with the device's memory (auto, the default)",
   [](Options& options, Value value) { options.job.of<pm1::Settings>().method = pm1::parseMethod(value.text); }},

  {device, "device", "N", "a device's number, a list such as 0,2, or all (default: the best GPU)",
   setDevices<DeviceChoice::By::number>},
  {device, "d", "N", "the same as -device", setDevices<DeviceChoice::By::number>},
  {device, "uid", "UID", "choose the device by its unique ID, as listed below", setDevices<DeviceChoice::By::uid>},
  {device, "pci", "ADDRESS", "choose the device by its PCI address, such as 03:00.0", setDevices<DeviceChoice::By::pci>},
  {device, "workers", "N", "run N tests at once on each device (default 1)",
   [](Options& options, Value value) { options.job.workersPerDevice = parseCount(value, 1, 16); }},
  {device, "throttle", "PERCENT", "keep the device busy for only that share of the time; a file named\n"
                                  "pause in the work folder idles it altogether", setThrottle},
  {device, "maxAlloc", "SIZE", "the device memory for a worker's P-1, such as 800M or 4G (default:\n"
                               "its share of nearly all)",
   [](Options& options, Value value) { options.job.of<pm1::Settings>().memoryBytes = pm1::parseMemory(value.text); }},
  {device, "legacy", "", "use slower, plainer GPU code, for a driver that fails with the usual",
   [](Options& options, Value) { options.job.engine.legacy = true; }},
  {device, "cl", "OPTIONS", "for the driver's compiler; -DLOW_LDS uses less on-chip memory, and\n"
                            "-DNO_ERR stops measuring round-off, which is unsafe", setCompilerOptions},
  {device, "dump", "FOLDER", "write the kernels' source there, as it is compiled",
   [](Options& options, Value value) { options.sourceFolder = value.path(); }},
  {device, "time", "[kernels]", "log the time that each step on the GPU takes", setKernelTiming},

  {files, "dir", "FOLDER", "the work folder (default: the current one)",
   [](Options& options, Value value) { options.folder = value.path(); }},
  {files, "wait", "", "when the queue is empty, wait for more work instead of ending",
   [](Options& options, Value) { options.wait = true; }},
  {files, "layout", "PROGRAM", "use the file names of gpuowl, prpll, mfaktc or mfakto (default: of\n"
                               "the program whose files are in the folder)", setLayout},
  {files, "pool", "FOLDER", "share the queue, results and checkpoints there with other machines",
   [](Options& options, Value value) { options.pool = value.path(); }},
  {files, "claimtime", "SECONDS", "take over a machine's work after so long without a sign of life\n"
                                  "(default 300)", setClaimTime},
  {files, "exit75", "", "end with exit code 75, not 0, if stopped with work left",
   [](Options& options, Value) { options.exit75 = true; }},
  {files, "results", "FILE", "the results file, beside the queue (default results.txt)",
   setResults},
  {files, "user", "NAME", "the PrimeNet user, for the results", setName<&Reporter::user>},
  {files, "cpu", "NAME", "the computer's name, for the results", setName<&Reporter::computer>},
  {files, "logstep", "N", "log the progress every N iterations (default 20000)", setLogStep},
  {files, "log", "N", "the same as -logstep", setLogStep},
  {files, "savetime", "SECONDS", "the time between checkpoints, from which work resumes\n"
                                 "(default 600; 30 for factoring)", setSaveInterval},
  {files, "savestep", "N", "also keep a checkpoint for good, in kept/, every N iterations",
   [](Options& options, Value value) { options.job.choices.saveStep = parseCount(value, 0); }},
  {files, "save", "N", "how many of the newest checkpoints to keep (default 3)",
   [](Options& options, Value value) { options.job.choices.generations = parseCount(value, 1, 1000); }},
  {files, "noclean", "", "keep the last checkpoints of a finished test",
   [](Options& options, Value) { options.job.choices.keepAll = true; }},
  {files, "csv", "FILE", "also write the figures of -bench there",
   [](Options& options, Value value) { options.csvFile = value.path(); }},

  // Those of gpuowl 6 and 7 and of PRPLL, which users have in config.txt.
  foreignFlag("use", "X"), foreignFlag("block", "X"), foreignFlag("carry", "X"),
  foreignFlag("unsafeMath", ""), foreignFlag("keep", "X"), foreignFlag("smallest", ""),
  foreignFlag("cache", ""), foreignFlag("od", "X"), foreignFlag("roe", ""), foreignFlag("verbose", "[X]"),
  foreignFlag("v", "[X]"), foreignFlag("tmpDir", "X"), foreignFlag("autoverify", "X"), foreignFlag("yield", ""),
  foreignFlag("nospin", ""), foreignFlag("binary", "X"),
  foreignFlag("rB2", "X"), foreignFlag("mprimeDir", "X"),
  foreignFlag("mprimeStage2", ""), foreignFlag("mlucasDir", "X"), foreignFlag("mlucasStage2", ""),
  foreignFlag("pm1TestsSaved", "X"), foreignFlag("prpPm1", "[X]"), foreignFlag("progress", ""),
  foreignFlag("cleanup", ""), foreignFlag("jacobi", "X"), foreignFlag("maxBufs", "X"), foreignFlag("from", "X"),
  foreignFlag("safeMath", ""), foreignFlag("flush", "X"), foreignFlag("profile", ""), foreignFlag("notime", ""),
  foreignFlag("ctune", "[X]"), foreignFlag("qtune", "[X]"), foreignFlag("ztune", ""), foreignFlag("carryTune", ""),
  foreignFlag("roeTune", "[X]"), foreignFlag("qroeTune", "[X]"),
};
// clang-format on

}  // namespace

std::span<const Flag> allFlags() { return flagTable; }

// The man page and the shell completion are made from this layout.
std::string flagHelp() {
  constexpr size_t usageWidth = 26;
  constexpr std::pair<FlagGroup, std::string_view> titles[] = {
      {action, "What to do"}, {test, "Tests"}, {device, "Devices"}, {files, "Files"}};
  std::string help =
      "Usage: gpuowl [P] [FLAGS]\n"
      "Tests whether 2^P-1 is prime. Without P, it works through worktodo.txt.\n"
      "Flags may also stand in config.txt in the work folder. A test remembers\n"
      "-twin, -notwin, -proof, -savestep, -save and -noclean when it resumes.\n";
  for (const auto& [group, title] : titles) {
    help += fmt::format("\n{}:\n", title);
    for (const Flag& flag : flagTable) {
      if (flag.group != group) continue;
      help += fmt::format("{:{}}", fmt::format("  -{} {}", flag.name, flag.argument), usageWidth);
      for (const char character : flag.help) {
        help += character;
        if (character == '\n') help.append(usageWidth, ' ');
      }
      help += '\n';
    }
  }
  return help;
}

}  // namespace gpuowl
