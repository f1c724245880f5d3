// [M]EXPONENT LO HI CLASSES VERSION: LAST_CLASS_DONE FACTOR_COUNT FACTORS_OR_0 MILLISECONDS CRC32
// Their classes are ours, but each runs through all the levels from LO to HI.
#include "jobs/tf/mfaktc_save.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/files.h"
#include "base/scanner.h"
#include "jobs/tf/checks.h"
#include "store/foreign_save.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

std::vector<mpz_class> primesOfList(std::string_view list, const FactorJob& job) {
  std::set<mpz_class> primes;
  for (const std::string_view text : splitAtCommas(list)) {
    if (text == "0") continue;
    const mpz_class divisor(isDecimal(text) ? std::string(text) : "0", 10);
    if (divisor < 2 || bitCount(divisor) > mostFactorBits || powerModulo(2, job.exponent, divisor) != 1) {
      throw InputError(fmt::format("its factor {} is false", excerpt(text)));
    }
    for (const mpz_class& prime : primeParts(job.exponent, divisor)) primes.insert(prime);
  }
  return {primes.begin(), primes.end()};
}

std::string readCheckedLine(const fs::path& file) {
  const std::string text = readTextFile(file, checkpointHeaderLimit);
  std::string line = text.substr(0, text.find_first_of("\r\n"));
  const size_t lastSpace = line.rfind(' ');
  if (lastSpace == std::string::npos ||
      toNumber<u32>(line.substr(lastSpace + 1), 16) != crc32Of({asBytes(line).first(lastSpace)})) {
    throw InputError("it is damaged, or from before mfaktc 0.24 or mfakto 0.16");
  }
  return line;
}

FactorJob takeRange(Scanner& scanner) {
  scanner.accept("M");
  const FactorJob job = {scanner.number<u32>(), scanner.expect(" ").number<u32>(),
                         scanner.expect(" ").number<u32>()};
  requireRunnable(job);
  return job;
}

}  // namespace

std::vector<fs::path> findMfaktcSaves(const fs::path& workFolder, u32 exponent) {
  std::vector<fs::path> saves = listFolder(workFolder);
  std::erase_if(saves, [&](const fs::path& path) { return exponentOfMfaktcSave(path) != exponent; });
  std::stable_partition(saves.begin(), saves.end(),
                        [](const fs::path& path) { return path.extension() == ".ckp"; });
  return saves;
}

FactorJob jobOfMfaktcSave(const fs::path& file) {
  const std::string line = readCheckedLine(file);
  Scanner scanner(line);
  return takeRange(scanner);
}

SearchState readMfaktcSave(const fs::path& file, const FactorJob& job) {
  const std::string line = readCheckedLine(file);
  Scanner range(line);
  const FactorJob saved = takeRange(range);
  const u32 classes = range.expect(" ").number<u32>();
  // With Stages=1 it covers only the job's first levels.
  if (saved.exponent != job.exponent || saved.lowBits != job.lowBits || saved.highBits > job.highBits) {
    throw InputError(
        fmt::format("it is of {} from 2^{} to 2^{}", saved.exponent, saved.lowBits, saved.highBits));
  }
  if (classes != classModulus)
    throw InputError(fmt::format("it has {} classes, not {}", classes, classModulus));

  Scanner progress(std::string_view(line).substr(std::min(line.find(':'), line.size())));
  const u32 lastClass = progress.expect(": ").number<u32>();
  if (lastClass >= classModulus) throw InputError(fmt::format("it has no class {}", lastClass));
  progress.expect(" ").number<u32>();
  std::string factors(progress.expect(" ").runOf("0123456789,\""));
  std::erase(factors, '"');
  // The time. Without it, this is an older form that only counts the factors.
  progress.expect(" ").number<u64>();
  progress.expect(" ");
  return {.job = job,
          .bits = job.lowBits + 1,
          .position = {lastClass + 1},
          .factors = primesOfList(factors, job),
          .importedBits = saved.highBits,
          .importedClass = lastClass + 1};
}

ProgressNote mfaktcProgressNote(Layout layout, const FactorJob& job, const TaskProgress& progress) {
  // AutoPrimeNet takes the share of the classes for that of the job, and the speed from that and the time.
  const Level level(job.exponent, job.highBits);
  const std::vector<u32>& classes = level.classes();
  const auto count = static_cast<double>(classes.size());
  const double done = std::clamp(std::round(progress.fraction * count), 1.0, count);
  const bool isMfaktc = layout == Layout::mfaktc;
  const std::string line =
      fmt::format("{}{} {} {} {} {}{}: {} 0 0 {:.0f}", isMfaktc ? "M" : "", job.exponent, job.lowBits,
                  job.highBits, classModulus, isMfaktc ? "" : "mfakto ", progressNoteMark,
                  classes[static_cast<size_t>(done) - 1], 1000 * progress.wholeSeconds() * done / count);
  // The checksum is wrong on purpose, since mfakto takes any version.
  return {isMfaktc ? fmt::format("M{}_{}-{}_{}.ckp", job.exponent, job.lowBits, job.highBits, classModulus)
                   : fmt::format("M{}.ckp", job.exponent),
          fmt::format("{} {:08X}", line, ~crc32Of({asBytes(line)}))};
}

}  // namespace gpuowl
