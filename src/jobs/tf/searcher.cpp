#include "jobs/tf/searcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <mutex>
#include <random>

#include "engine/plan/reliance.h"
#include "jobs/tf/checks.h"
#include "opencl/pinned_array.h"
#include "opencl/program.h"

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

// The kernels know neither exponent nor level, so a process compiles each of the few programs once.
cl::Program searchProgram(const SearchPlan& plan, u32 bits) {
  const ProgramSource source = searchSource(plan, bits);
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

// The host's copies of a round's buffers. Nothing blocks on them, since on NVIDIA a blocking transfer would
// wait for the other round's kernel, and leave the device idle during the checks.
struct Transfers {
  std::array<DeviceStretch, stretchCapacity> stretches;
  Counts counts;
  std::array<Report, reportCapacity> reports;
};

struct StartedRound {
  Round round;
  const Transfers* transfers;
  u32 groups;
  cl::Event done;
};

}  // namespace

ProgramSource searchSource(const SearchPlan& plan, u32 bits) {
  const bool mixed = plan.arithmetic == Arithmetic::mixed;
  const KernelShape& shape = plan.shape;
  return {.preamble = fmt::format(
              "#define PTX {}\n#define LIMBS {}\n#define GROUP_SIZE {}\n#define SEGMENT_WORDS {}\n"
              "#define AT_ONCE {}\n#define PATTERN_RUN {}\n#define PRIME_RUN {}\n"
              "#define REPORT_CAPACITY {}\n",
              plan.device.computeCapability, limbCount(bits), shape.groupSize, shape.segmentWords,
              shape.atOnce, KernelShape::patternRun, KernelShape::primeRun, reportCapacity),
          .files = {"cl/factor/vendor.cl", "cl/factor/candidate.cl",
                    mixed ? "cl/factor/mixed.cl" : "cl/factor/integer.cl", "cl/factor/sieve.cl",
                    "cl/factor/search.cl"},
          .options = plan.compilerOptions};
}

KernelShape defaultShape(const Device& device) {
  // A CPU runs a group's threads one after another, so more of them would only add overhead.
  const u32 groupSize = std::min(device.isGpu ? 256U : 8U, device.largestGroup);
  const u32 runWords = KernelShape::patternRun * groupSize;
  // Two groups must share a compute unit, and a little is left for the counters.
  const Limits limits = limitsOf(device, Reliance::standard);
  const u32 localBytes = std::min(limits.localPerGroup, limits.localPerUnit / 2);
  const u32 localWords = std::min(localBytes / 4 - 64, 10240U);
  const u32 segmentWords = localWords / runWords * runWords;
  // On an H100 a deeper sieve, or more candidates at once, gains nothing.
  return {.groupSize = groupSize,
          .segmentWords = segmentWords,
          .atOnce = 2,
          .deepestPrime = 6 * 32 * segmentWords};
}

struct Searcher::Parts {
  Parts(SearchPlan searchPlan, const Level& level)
      : plan(std::move(searchPlan)), exponent(level.exponent()), sieve(level, plan.shape) {
    const SieveTables tables = sieve.tables();
    modulusCount = static_cast<u32>(tables.moduli.size());
    longestStretch = tables.longestStretch;
    mostStretches = std::min(phaseCapacity / (modulusCount + 1), stretchCapacity);
    moduli = tableBuffer(context, tables.moduli);
    multipliers = tableBuffer(context, tables.multipliers);
    patterns = tableBuffer(context, tables.patterns);
    phases = cl::Buffer(context, CL_MEM_READ_WRITE, sizeof(u32) * mostStretches * (modulusCount + 1));

    const cl::Program program = searchProgram(plan, level.bits());
    findPhases = cl::Kernel(program, "findPhases");
    setArguments(findPhases, stretches, phases, moduli, multipliers, modulusCount);
    searchSegments = cl::Kernel(program, "searchSegments");
    setArgumentsFrom(searchSegments, 1, stretches, phases, counts, reports, moduli, patterns,
                     tables.patternCount, tables.firstLarge, modulusCount,
                     cl_ulong{candidateSpacing(exponent)},
                     makeLadder(plan.arithmetic, exponent, level.bits()));
  }

  Round sampled(std::vector<Stretch> all) {
    const auto chosen = static_cast<u32>(random() % all.size());
    const u32 length = std::min(all[chosen].length, sampleCandidates);
    const auto start = static_cast<u32>(random() % (all[chosen].length - length + 1));
    return {std::move(all), chosen, start, length};
  }

  void start(Round round) {
    Transfers& host = transfers.elements()[roundsStarted++ % mostRounds];
    u32 count = 0;
    u32 segments = 0;
    for (const Stretch& stretch : round.stretches) {
      host.stretches.at(count++) = {lowWord64(stretch.first >> 32), static_cast<u32>(stretch.first.get_ui()),
                                    stretch.length, 0, 0};
      segments = std::max(segments, divideUp(stretch.length, plan.shape.segmentLength()));
    }
    host.stretches[round.sampleStretch].sampleStart = round.sampleStart;
    host.stretches[round.sampleStretch].sampleLength = round.sampleLength;
    host.counts = {};

    const cl::CommandQueue& commands = queue.commands();
    const u32 groupSize = plan.shape.groupSize;
    commands.enqueueWriteBuffer(stretches, CL_FALSE, 0, count * sizeof(DeviceStretch), host.stretches.data());
    commands.enqueueWriteBuffer(counts, CL_FALSE, 0, sizeof host.counts, &host.counts);
    if (modulusCount > 0) queue.launch(findPhases, u64{count} * divideUp(modulusCount, groupSize), groupSize);
    setArguments(searchSegments, segments);
    queue.launch(searchSegments, u64{count} * segments, groupSize);
    commands.enqueueReadBuffer(counts, CL_FALSE, 0, sizeof host.counts, &host.counts);
    commands.enqueueReadBuffer(reports, CL_FALSE, 0, sizeof host.reports, host.reports.data());
    started.push_back({std::move(round), &host, count * segments, queue.mark()});
  }

  SearchPlan plan;
  u32 exponent;
  Sieve sieve;
  u32 modulusCount = 0;
  u32 longestStretch = 0;
  u32 mostStretches = 0;
  cl::Context context = contextFor(plan.device);
  Queue queue{context, plan.timeKernels, plan.device.throttle};
  cl::Buffer moduli;
  cl::Buffer multipliers;
  cl::Buffer patterns;
  cl::Buffer phases;
  cl::Buffer stretches{context, CL_MEM_READ_ONLY, sizeof(Transfers::stretches)};
  cl::Buffer counts{context, CL_MEM_READ_WRITE, sizeof(Transfers::counts)};
  cl::Buffer reports{context, CL_MEM_WRITE_ONLY, sizeof(Transfers::reports)};
  cl::Kernel findPhases;
  cl::Kernel searchSegments;
  PinnedArray<Transfers> transfers{queue, mostRounds};
  std::deque<StartedRound> started;
  u64 roundsStarted = 0;
  std::mt19937_64 random{std::random_device()()};
};

Searcher::Searcher(const SearchPlan& plan, const Level& level)
    : parts_(withOpenCl([&] { return std::make_unique<Parts>(plan, level); })) {}

Searcher::~Searcher() = default;

u32 Searcher::longestStretch() const { return parts_->longestStretch; }

u32 Searcher::mostStretches() const { return parts_->mostStretches; }

void Searcher::start(std::vector<Stretch> stretches) {
  withOpenCl([&] { parts_->start(parts_->sampled(std::move(stretches))); });
}

std::vector<mpz_class> Searcher::finish() {
  const StartedRound oldest = std::move(parts_->started.front());
  parts_->started.pop_front();
  withOpenCl([&] { waitFor(oldest.done); });
  const Counts counts = oldest.transfers->counts;
  if (counts.groups != oldest.groups) {
    throw FactorMismatch(fmt::format("it searched {} of {} segments", counts.groups, oldest.groups));
  }
  if (counts.reports > reportCapacity)
    throw FactorMismatch(fmt::format("it claims {} factors", counts.reports));
  return checkReports(parts_->exponent, parts_->plan.arithmetic, parts_->sieve, oldest.round,
                      std::span(oldest.transfers->reports).first(counts.reports));
}

void Searcher::logKernelTimes(const Log& log) {
  for (const auto& [name, time] : withOpenCl([&] { return parts_->queue.takeKernelTimes(); })) {
    log.write(fmt::format("{}: {} launches, {:.3f} s", name, time.launches, time.seconds));
  }
}

}  // namespace gpuowl
