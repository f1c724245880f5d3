#include "cli/flags.h"

#include <fmt/core.h>

#include "cli/options.h"
#include "engine/lengths.h"
#include "primality/proof_points.h"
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

template <TestKind Kind>
void askForTest(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = Job{.kind = Kind, .exponent = parseTestExponent(value.text)};
}

void askForFactors(Options& options, const FlagValue& value) {
  options.action = Action::single;
  options.work = parseFactorRange(value.text);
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

void setLength(Options& options, const FlagValue& value) {
  if (value.text.find(':') == std::string::npos) {
    options.test().engine.length = parseLength(value.text);
  } else {
    options.notices.push_back(fmt::format("-fft {} is another program's tuning, and is ignored", value.text));
  }
}

void setExpected(Options& options, const FlagValue& value) {
  constexpr size_t digitCount = 16;
  const std::string text = upperCase(value.text);
  const std::string digits = text.substr(text.starts_with("0X") ? 2 : 0);
  options.test().expected = toNumber<u64>(digits, 16);
  if (!options.test().expected || digits.size() != digitCount) {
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
  options.test().saveInterval = options.factoring().saveInterval = std::chrono::duration<double>(*seconds);
}

void setLogStep(Options& options, const FlagValue& value) { options.test().logStep = parseCount(value, 1); }

template <DeviceChoice::By Key>
void setDevices(Options& options, const FlagValue& value) {
  options.devices = parseDeviceChoice(Key, value.text);
}

void setCompilerOptions(Options& options, const FlagValue& value) {
  options.test().compilerOptions = options.factoring().compilerOptions = value.text;
}

void setKernelTiming(Options& options, const FlagValue& value) {
  hasWord(value, "kernels");
  options.factoring().timeKernels = true;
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
  {action, "ll", "P", "the Lucas-Lehmer test of 2^P-1, like a bare P", askForTest<TestKind::lucasLehmer>},
  {action, "prp", "P", "the probable-prime test of 2^P-1, with a proof", askForTest<TestKind::prp>},
  {action, "tf", "P,LO,HI", "search for factors of 2^P-1 from 2^LO to 2^HI", askForFactors},
  {action, "verify", "FILE", "check a PRP proof", askForProofCheck},
  {action, "selftest", "[quick]", "check the device against known results", askForSelfTest},
  {action, "bench", "[P,P,...]", "measure the speed", askForMeasurement<Action::bench>},
  {action, "tune", "[P,P,...]", "find and store the fastest plans for the device", askForMeasurement<Action::tune>},
  {action, "status", "[json]", "show the unfinished work in the folder", askForStatus},
  {action, "version", "", "show the version", askFor<Action::version>},
  {action, "h", "", "show this help and the devices", askFor<Action::help>},
  {action, "help", "", "the same as -h", askFor<Action::help>},

  {test, "iters", "N", "stop after N more iterations",
   [](Options& options, Value value) { options.test().iterations = parseCount(value, 1); }},
  {test, "fft", "SIZE", "the FFT length, such as 4M or 896K (default: the fastest safe one)", setLength},
  {test, "shift", "N", "the shift at the start (default: random)",
   [](Options& options, Value value) { options.test().shift = parseCount(value, 0); }},
  {test, "expect", "RES64", "compare the result with this one: MATCH, or MISMATCH and exit code 1", setExpected},
  {test, "twin", "", "run at two shifts in lockstep; on two devices with P and -device A,B",
   [](Options& options, Value) { options.test().twin = TwinMode::always; }},
  {test, "notwin", "", "do not turn twin after a fault that does not repeat",
   [](Options& options, Value) { options.test().twin = TwinMode::never; }},
  {test, "proof", "N", "the power of the PRP proof, 0 for none (default: by exponent)",
   [](Options& options, Value value) { options.test().proofPower = parseCount(value, 0, largestProofPower); }},
  {test, "import", "FILE", "continue from another program's save file",
   [](Options& options, Value value) { options.test().importFile = value.path(); }},
  {test, "inject", "KIND@ITERATION", "cause a fault, to see the checks work: flip, zero, two, nan or stall",
   [](Options& options, Value value) { options.test().injections.push_back(parseInjection(value.text)); }},
  {test, "wholerange", "", "go on factoring past the bit level that holds a factor",
   [](Options& options, Value) { options.factoring().wholeRange = true; }},

  {device, "device", "N", "a device's number, a list such as 0,2, or all (default: the best GPU)",
   setDevices<DeviceChoice::By::number>},
  {device, "d", "N", "the same as -device", setDevices<DeviceChoice::By::number>},
  {device, "uid", "UID", "choose the device by its UID", setDevices<DeviceChoice::By::uid>},
  {device, "pci", "ADDRESS", "choose the device by its PCI address, such as 03:00.0", setDevices<DeviceChoice::By::pci>},
  {device, "workers", "N", "run N tests at once on each device (default 1)",
   [](Options& options, Value value) { options.workersPerDevice = parseCount(value, 1, 16); }},
  {device, "legacy", "", "use the plain kernels, in which no group waits for another",
   [](Options& options, Value) { options.test().engine.legacy = true; }},
  {device, "cl", "OPTIONS", "for the kernel compiler; -DLOW_LDS uses less local memory,\n"
                            "-DNO_ERR turns round-off tracking off", setCompilerOptions},
  {device, "time", "[kernels]", "log the time that each kernel takes", setKernelTiming},

  {files, "dir", "FOLDER", "the work folder (default: the current one)",
   [](Options& options, Value value) { options.folder = value.path(); }},
  {files, "pool", "FOLDER", "share the queue, results and checkpoints there with other machines",
   [](Options& options, Value value) { options.pool = value.path(); }},
  {files, "results", "FILE", "the results file, beside the queue (default results.txt)",
   [](Options& options, Value value) { options.queue.resultsFile = value.text; }},
  {files, "user", "NAME", "the PrimeNet user, for the results", setName<&Reporter::user>},
  {files, "cpu", "NAME", "the computer's name, for the results", setName<&Reporter::computer>},
  {files, "logstep", "N", "log the progress every N iterations (default 20000)", setLogStep},
  {files, "log", "N", "the same as -logstep", setLogStep},
  {files, "savetime", "SECONDS", "the time between checkpoints (default 600; 30 for factoring)", setSaveInterval},
  {files, "savestep", "N", "also keep a permanent checkpoint every N iterations",
   [](Options& options, Value value) { options.test().saveStep = parseCount(value, 0); }},
  {files, "save", "N", "how many of the newest checkpoints to keep (default 3)",
   [](Options& options, Value value) { options.test().checkpointsKept = parseCount(value, 1, 1000); }},
  {files, "noclean", "", "keep the last checkpoints of a finished test",
   [](Options& options, Value) { options.test().keepCheckpoints = true; }},
  {files, "csv", "FILE", "also write the figures of -bench there",
   [](Options& options, Value value) { options.csvFile = value.path(); }},

  // PRPLL's and gpuowl 7's, which users have in config.txt.
  foreignFlag("use", "X"), foreignFlag("block", "X"), foreignFlag("carry", "X"), foreignFlag("maxAlloc", "X"),
  foreignFlag("unsafeMath", ""), foreignFlag("dump", "X"), foreignFlag("keep", "X"), foreignFlag("smallest", ""),
  foreignFlag("cache", ""), foreignFlag("od", "X"), foreignFlag("roe", ""), foreignFlag("verbose", "[X]"),
  foreignFlag("v", "[X]"), foreignFlag("tmpDir", "X"), foreignFlag("autoverify", "X"), foreignFlag("yield", ""),
  foreignFlag("nospin", ""), foreignFlag("binary", "X"), foreignFlag("B1", "X"), foreignFlag("B2", "X"),
  foreignFlag("rB2", "X"), foreignFlag("mprimeDir", "X"),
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
      "Flags may also stand in config.txt in the work folder.\n";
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
