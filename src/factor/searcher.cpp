#include "factor/searcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <random>

#include "factor/checks.h"
#include "opencl/program.h"
#include "opencl/queue.h"

namespace gpuowl {
namespace {

constexpr u32 sampleCandidates = 1024;
// Besides the sample, a round reports its factors and one candidate in 2^32 by chance.
constexpr u32 reportCapacity = 2 * sampleCandidates;
constexpr u32 phaseCapacity = 1 << 22;
constexpr u32 stretchCapacity = 1024;

// Stretch in cl/factor/candidate.cl.
struct DeviceStretch {
  u64 firstHigh;
  u32 firstLow;
  u32 length;
  u32 sampleStart;
  u32 sampleLength;
};

struct Counts {
  u32 reports = 0;
  u32 groups = 0;
};

u32 divideRoundingUp(u32 dividend, u32 divisor) { return (dividend + divisor - 1) / divisor; }

// The kernels know neither exponent nor level, so a process compiles each of the few programs once.
cl::Program searchProgram(const SearchPlan& plan, u32 bits) {
  const bool mixed = plan.arithmetic == Arithmetic::mixed;
  const KernelShape& shape = plan.shape;
  const ProgramSource source{
      .preamble =
          fmt::format("#define PTX {}\n#define LIMBS {}\n#define GROUP_SIZE {}\n#define SEGMENT_WORDS {}\n"
                      "#define AT_ONCE {}\n#define PATTERN_RUN {}\n#define PRIME_RUN {}\n"
                      "#define REPORT_CAPACITY {}\n",
                      plan.device.computeCapability, limbCount(bits), shape.groupSize, shape.segmentWords,
                      shape.atOnce, KernelShape::patternRun, KernelShape::primeRun, reportCapacity),
      .files = {"cl/factor/vendor.cl", "cl/factor/candidate.cl",
                mixed ? "cl/factor/mixed.cl" : "cl/factor/integer.cl", "cl/factor/sieve.cl",
                "cl/factor/search.cl"},
      .options = plan.compilerOptions};

  static std::mutex mutex;
  // Never destroyed, like the contexts.
  static auto& programs = *new std::map<std::pair<cl_device_id, std::string>, cl::Program>;
  const std::scoped_lock lock(mutex);
  cl::Program& program = programs[{plan.device.id, source.text() + source.options}];
  if (program() == nullptr) program = buildProgram(plan.device, source).handle;
  return program;
}

// OpenCL has no empty buffers.
template <typename Element>
cl::Buffer tableBuffer(const cl::Context& context, std::vector<Element> table) {
  if (table.empty()) table.emplace_back();
  return {context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, table.size() * sizeof(Element), table.data()};
}

// What a round has to itself. With a queue each, one round's transfers do not wait for the other's kernel.
struct Lane {
  Lane(const cl::Context& context, bool timeKernels, size_t phaseCount)
      : queue(context, timeKernels),
        stretches(context, CL_MEM_READ_ONLY, stretchCapacity * sizeof(DeviceStretch)),
        phases(context, CL_MEM_READ_WRITE, phaseCount * sizeof(u32)),
        counts(context, CL_MEM_READ_WRITE, sizeof(Counts)),
        reports(context, CL_MEM_WRITE_ONLY, reportCapacity * sizeof(Report)) {}

  Queue queue;
  cl::Buffer stretches;
  cl::Buffer phases;
  cl::Buffer counts;
  cl::Buffer reports;
  Round round;
  u32 groups = 0;
};

}  // namespace

KernelShape defaultShape(const Device& device) {
  // A CPU runs a group's threads one after another, so more of them would only add overhead.
  const u32 groupSize = std::min(device.isGpu ? 256U : 8U, device.largestGroup);
  const u32 runWords = KernelShape::patternRun * groupSize;
  // A little is left for the counters.
  const auto localWords = static_cast<u32>(std::min<u64>(device.localMemory / sizeof(u32) - 64, 10240));
  const u32 segmentWords = localWords / runWords * runWords;
  return {.groupSize = groupSize,
          .segmentWords = segmentWords,
          .atOnce = 2,
          .deepestPrime = 4 * 32 * segmentWords};
}

struct Searcher::Parts {
  Parts(const SearchPlan& searchPlan, const Level& level)
      : plan(searchPlan), exponent(level.exponent()), sieve(level, plan.shape) {
    const cl::Context context = contextFor(plan.device);
    const cl::Program program = searchProgram(plan, level.bits());
    const SieveTables tables = sieve.tables();
    modulusCount = static_cast<u32>(tables.moduli.size());
    longestStretch = tables.longestStretch;
    mostStretches = std::min(phaseCapacity / (modulusCount + 1), stretchCapacity);
    moduli = tableBuffer(context, tables.moduli);
    multipliers = tableBuffer(context, tables.multipliers);
    patterns = tableBuffer(context, tables.patterns);
    for (u32 lane = 0; lane < mostRounds; ++lane) {
      lanes.emplace_back(context, plan.timeKernels, size_t{mostStretches} * (modulusCount + 1));
    }
    findPhases = cl::Kernel(program, "findPhases");
    setArgumentsFrom(findPhases, 2, moduli, multipliers, modulusCount);
    searchSegments = cl::Kernel(program, "searchSegments");
    setArgumentsFrom(searchSegments, 5, moduli, patterns, tables.patternCount, tables.firstLarge,
                     modulusCount, cl_ulong{candidateSpacing(exponent)},
                     makeLadder(plan.arithmetic, exponent, level.bits()));
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  // A round that was given up must not outlive the process's drivers.
  ~Parts() {
    for (const Lane& lane : lanes) clFinish(lane.queue.commands()());
  }

  Round sampled(std::vector<Stretch> stretches) {
    const auto chosen = static_cast<u32>(random() % stretches.size());
    const u32 length = std::min(stretches[chosen].length, sampleCandidates);
    const auto start = static_cast<u32>(random() % (stretches[chosen].length - length + 1));
    return {std::move(stretches), chosen, start, length};
  }

  void launch(Lane& lane) {
    std::vector<DeviceStretch> stretches;
    u32 segments = 0;
    for (const Stretch& stretch : lane.round.stretches) {
      stretches.push_back(
          {lowWord64(stretch.first >> 32), static_cast<u32>(stretch.first.get_ui()), stretch.length, 0, 0});
      segments = std::max(segments, divideRoundingUp(stretch.length, plan.shape.segmentLength()));
    }
    stretches[lane.round.sampleStretch].sampleStart = lane.round.sampleStart;
    stretches[lane.round.sampleStretch].sampleLength = lane.round.sampleLength;
    lane.groups = segments * static_cast<u32>(stretches.size());

    const Counts zero;
    lane.queue.write(lane.counts, &zero, sizeof zero);
    lane.queue.write(lane.stretches, stretches.data(), stretches.size() * sizeof(DeviceStretch));
    const u32 groupSize = plan.shape.groupSize;
    if (modulusCount > 0) {
      setArguments(findPhases, lane.stretches, lane.phases);
      lane.queue.launch(findPhases, stretches.size() * divideRoundingUp(modulusCount, groupSize), groupSize);
    }
    setArguments(searchSegments, lane.stretches, lane.phases, segments, lane.counts, lane.reports);
    lane.queue.launch(searchSegments, lane.groups, groupSize);
    lane.queue.commands().flush();
  }

  SearchPlan plan;
  u32 exponent;
  Sieve sieve;
  u32 modulusCount = 0;
  u32 longestStretch = 0;
  u32 mostStretches = 0;
  cl::Buffer moduli;
  cl::Buffer multipliers;
  cl::Buffer patterns;
  cl::Kernel findPhases;
  cl::Kernel searchSegments;
  std::vector<Lane> lanes;
  u64 started = 0;
  u64 finished = 0;
  std::mt19937_64 random{std::random_device()()};
};

Searcher::Searcher(const SearchPlan& plan, const Level& level)
    : parts_(withOpenCl([&] { return std::make_unique<Parts>(plan, level); })) {}

Searcher::~Searcher() = default;

u32 Searcher::longestStretch() const { return parts_->longestStretch; }

u32 Searcher::mostStretches() const { return parts_->mostStretches; }

void Searcher::start(std::vector<Stretch> stretches) {
  Lane& lane = parts_->lanes[parts_->started++ % mostRounds];
  lane.round = parts_->sampled(std::move(stretches));
  withOpenCl([&] { parts_->launch(lane); });
}

std::vector<mpz_class> Searcher::finish() {
  Lane& lane = parts_->lanes[parts_->finished++ % mostRounds];
  Counts counts;
  std::vector<Report> reports(reportCapacity);
  withOpenCl([&] {
    lane.queue.read(lane.counts, &counts, sizeof counts);
    lane.queue.read(lane.reports, reports.data(), reports.size() * sizeof(Report));
  });
  if (counts.groups != lane.groups) {
    throw FactorMismatch(fmt::format("it searched {} of {} segments", counts.groups, lane.groups));
  }
  if (counts.reports > reportCapacity)
    throw FactorMismatch(fmt::format("it claims {} factors", counts.reports));
  reports.resize(counts.reports);
  return checkReports(parts_->exponent, parts_->plan.arithmetic, parts_->sieve, lane.round, reports);
}

void Searcher::logKernelTimes(const Log& log) {
  std::map<std::string, KernelTime> totals;
  for (Lane& lane : parts_->lanes) {
    for (const auto& [name, time] : withOpenCl([&] { return lane.queue.takeKernelTimes(); })) {
      totals[name].launches += time.launches;
      totals[name].seconds += time.seconds;
    }
  }
  for (const auto& [name, time] : totals) {
    log.write(fmt::format("{}: {} launches, {:.3f} s", name, time.launches, time.seconds));
  }
}

}  // namespace gpuowl
