#include "measure/bench.h"

#include <fmt/core.h>

#include "base/duration.h"
#include "base/errors.h"
#include "base/files.h"
#include "engine/lengths.h"
#include "engine/probe.h"
#include "engine/timing.h"
#include "measure/ceilings.h"

namespace gpuowl {

namespace {

constexpr double benchSeconds = 0.5;

struct BenchRow {
  u32 exponent = 0;
  Plan plan;
  double microseconds = 0;
  double roundOff = 0;
  std::string kernelShares;
  double memoryShare = 0;   // of the time, what the passes over memory would take alone
  double doubleShare = 0;   // and the operations in FP64
  double integerShare = 0;  // and the products of integers
};

std::string describeShares(const std::map<std::string, double>& seconds) {
  double total = 0;
  for (const auto& kernel : seconds) total += kernel.second;
  std::string text;
  for (const auto& [name, time] : seconds)
    text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", name, 100 * time / total);
  return text;
}

// The timed iterations are repeated at another shift, which changes all the transform's data. That
// checks them, and times the kernels one by one, which would have slowed the first run.
BenchRow measureExponent(OpenClBackend& backend, u32 exponent, EngineChoice choice, OperationRates rates) {
  const Residue start = Residue::random(exponent, exponent);
  std::unique_ptr<Engine> engine = backend.create(exponent, choice);
  const Plan plan = parsePlan(engine->description()).value();
  requirePassedProbe(*engine);
  engine->write(0, start);
  const Timing timing = timeIterations(*engine, benchSeconds);
  const Reading reading = engine->read(0).get();
  engine.reset();

  std::map<std::string, double> kernelSeconds;
  EngineDiagnostics diagnostics;
  diagnostics.onKernelTimes = [&](const auto& shares) {
    for (const auto& share : shares) kernelSeconds[share.name] += share.seconds;
  };
  engine = makeDeviceEngine(backend.device(), plan, exponent, backend.target(choice.legacy), diagnostics);
  engine->write(0, start.shifted(1));
  const u32 shift = engine->squareMinusTwo(0, timing.repetitions, 1);
  const bool agrees = engine->read(0).get().value == reading.value.shifted(shift);
  engine.reset();
  if (!agrees) throw RunError(fmt::format("{} gave a wrong residue with {}", exponent, plan.text));

  const double seconds = timing.microseconds * 1e-6;
  return {exponent,
          plan,
          timing.microseconds,
          reading.roundOff,
          describeShares(kernelSeconds),
          plan.passes() * measurePassTime(backend.device(), plan.dataBytes) / seconds,
          rates.doubles > 0 ? plan.doubleOperations / rates.doubles / seconds : 0,
          plan.integerProducts / rates.integers / seconds};
}

}  // namespace

void bench(OpenClBackend& backend, const MeasureSettings& settings, const std::filesystem::path& csvFile,
           const Log& log) {
  const std::vector<u32> exponents = exponentsToMeasure(backend, settings);
  std::string csv =
      "exponent,length,microseconds,error,test_seconds,memory_share,fp64_share,kernels,plan,transform,"
      "integer_share\n";
  // At once, so that a file that cannot be written is refused before the wait.
  if (!csvFile.empty()) replaceFile(csvFile, {asBytes(csv)});
  const OperationRates rates = measureOperationRates(backend.device());
  log.write(fmt::format("ceilings, in T multiply-adds a second: FP64 {:.3f}, 32-bit integers {:.3f}",
                        rates.doubles * 1e-12, rates.integers * 1e-12));
  for (const u32 exponent : exponents) {
    if (settings.stopRequested()) return;
    const BenchRow row = measureExponent(backend, exponent, settings.choice, rates);
    const double testSeconds = row.microseconds * 1e-6 * exponent;
    const Transform transform = row.plan.transform;
    log.write(
        fmt::format("{} FFT {}: {:.1f} us/it, test {}, round-off {:.3f}; of the ceilings: memory {:.0f}%, "
                    "FP64 {:.0f}%, integers {:.0f}%",
                    exponent, formatTransform(transform), row.microseconds, formatDuration(testSeconds),
                    row.roundOff, 100 * row.memoryShare, 100 * row.doubleShare, 100 * row.integerShare));
    log.write(fmt::format("  {}; {}", row.plan.text, row.kernelShares));
    csv += fmt::format("{},{},{:.2f},{:.3f},{:.0f},{:.3f},{:.3f},\"{}\",\"{}\",{},{:.3f}\n", exponent,
                       transform.length, row.microseconds, row.roundOff, testSeconds, row.memoryShare,
                       row.doubleShare, row.kernelShares, row.plan.text, nameOf(transform.type),
                       row.integerShare);
    if (!csvFile.empty()) replaceFile(csvFile, {asBytes(csv)});
  }
}

}  // namespace gpuowl
