#include "engine/passes.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/residue.h"
#include "engine/preamble.h"

namespace gpuowl {

namespace {

constexpr u32 mostIterationsPerLaunch = 1024;
constexpr u32 sumThreads = 64;

// See cl/shape/table_sum.cl.
u32 tableSum(const std::vector<u8>& tables) {
  u32 sum = 0;
  for (size_t index = 0; index < tables.size() / 4; ++index) {
    u32 word = 0;
    std::memcpy(&word, &tables[4 * index], sizeof word);
    sum += word * static_cast<u32>(2 * index + 1);
  }
  return sum;
}

cl::Kernel tableSumKernel(const Device& device) {
  ProgramSource source{"", {"cl/device/vendor.cl", "cl/device/waiting.cl", "cl/shape/table_sum.cl"}, ""};
  Preamble(source.preamble).define("THREADS", sumThreads);
  return {buildProgram(device, source).handle, "sumTables"};
}

size_t sizeOf(const cl::Buffer& buffer) { return buffer.getInfo<CL_MEM_SIZE>(); }

}  // namespace

Passes::Passes(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target,
               bool timeKernels, KernelSet::Observer observer)
    : Passes(device, plan, exponent, target, timeKernels, std::move(observer),
             numberSystem(plan.transform.type).recipe(plan, exponent)) {}

Passes::Passes(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target,
               bool timeKernels, KernelSet::Observer observer, Recipe recipe)
    : plan_(plan),
      exponent_(exponent),
      target_(target),
      modulus_(exponent, plan.transform.length, recipe.forSplitting),
      context_(contextFor(device)),
      queue_(context_, timeKernels, device.throttle),
      freshStatus_{.tableSum = -tableSum(recipe.tables)},
      tables_(context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, recipe.tables.size(), recipe.tables.data()),
      status_(context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof freshStatus_, &freshStatus_),
      kernels_(device, plan, {recipe.preamble, recipe.files, {}}, target, std::move(observer)),
      sumTables_(tableSumKernel(device)) {}

cl::Buffer Passes::makeWords() const {
  return {context_, CL_MEM_READ_WRITE,
          size_t{plan_.transform.length} * numberSystem(plan_.transform.type).wordBytes()};
}

cl::Buffer Passes::makeSpectrum() const { return {context_, CL_MEM_READ_WRITE, plan_.dataBytes}; }

cl::Kernel& Passes::kernel(const char* name, const Groups& groups) {
  cl::Kernel& found = kernels_.get(name, groups);
  setArguments(found, data_, tables_);
  return found;
}

template <typename... Arguments>
void Passes::launch(const char* name, const Groups& groups, const Arguments&... arguments) {
  cl::Kernel& found = kernel(name, groups);
  if constexpr (sizeof...(arguments) != 0) setArgumentsFrom(found, 2, arguments...);
  applyFlip();
  queue_.launch(found, groups.count, groups.threads);
}

void Passes::launchColumns(const cl::Buffer& words, const KernelSteps& steps) {
  cl::Kernel& kernel = kernels_.get(columnKernel(plan_, target_, steps.fromWords != 0, steps.toWords != 0),
                                    plan_.columns, steps.tripling != 0);
  setArguments(kernel, data_, tables_, words, carries_, status_, modulus_, steps);
  applyFlip();
  queue_.launch(kernel, plan_.columns.count, plan_.columns.threads);
}

template <typename... Arguments>
void Passes::launchRows(const char* name, const Arguments&... arguments) {
  if (plan_.middle.count != 0) launch("middleForward", plan_.middle);
  launch(name, plan_.rows, arguments...);
  if (plan_.middle.count != 0 && std::string_view(name) != "transformRows")
    launch("middleBack", plan_.middle);
}

void Passes::launchPasses(const cl::Buffer& words, KernelSteps steps, u32 squarings) {
  if (plan_.launches == Launches::resident &&
      (target_.ptx != 0 || (steps.fromWords == 0 && squarings != 0))) {
    cl::Kernel& kernel = kernels_.get("iterate", plan_.columns, steps.tripling != 0);
    setArguments(kernel, data_, tables_, words, carries_, status_, modulus_, steps, squarings);
    applyFlip();
    queue_.launch(kernel, plan_.residentGroups(target_.computeUnits), plan_.columns.threads,
                  std::max(2 * squarings, 1U));
    return;
  }
  if (plan_.launches == Launches::separate && steps.fromWords == 0) {
    launchColumns(words, {0, 0, 1, steps.tag, 0, steps.shift, std::exchange(steps.tripling, 0)});
    steps.fromWords = 1;
  }
  launchColumns(words, steps);
  if (squarings != 0) launchRows("squareRows");
}

// The large buffers are allocated when first used.
KernelSteps Passes::loadingSteps() {
  if (data_() == nullptr) {
    const size_t carryBytes =
        sizeof(u64) * (plan_.carrySlots(target_.computeUnits) * plan_.height + plan_.columns.count);
    carries_ = {context_, CL_MEM_READ_WRITE, carryBytes};
    queue_.commands().enqueueFillBuffer(carries_, u64{0}, 0, carryBytes);
    data_ = makeSpectrum();
  }
  return {1, 0, 0, 0, 0, {std::nullopt, exponent_, plan_.transform.length}};
}

// For `count` column passes, each with a tag of its own.
KernelSteps Passes::roundingSteps(std::optional<u32> shift, u32 tripling, u32 count) {
  const u32 tag = std::exchange(tagsUsed_, (tagsUsed_ + count) % carryTagCount) + 1;
  return {0, 1, 0, tag, tag, {shift, exponent_, plan_.transform.length}, tripling};
}

void Passes::load(const cl::Buffer& words) { launchPasses(words, loadingSteps(), 0); }

void Passes::carry(Finish finish, const cl::Buffer& scratch) {
  launchPasses(scratch, roundingSteps(finish.shift, finish.triples ? 1 : 0, 1), 0);
}

void Passes::keep(const cl::Buffer& spectrum) { launchRows("transformRows", spectrum); }

void Passes::multiply(const cl::Buffer& factor, const cl::Buffer& less) {
  launchRows("multiplyRows", factor, less);
}

void Passes::restore(const cl::Buffer& spectrum) {
  launch("restoreRows", plan_.rows, spectrum);
  if (plan_.middle.count != 0) launch("middleBack", plan_.middle);
}

void Passes::startSquaring(const cl::Buffer& words) {
  const KernelSteps steps = loadingSteps();
  // Whatever is left there could pass for the columns' points; see cl/number/double/handover.cl.
  if (plan_.launches == Launches::resident)
    queue_.commands().enqueueFillBuffer(data_, u64{0}, 0, plan_.dataBytes);
  launchPasses(words, steps, 1);
}

void Passes::iterate(u32 count, std::optional<u32> shift, const cl::Buffer& scratch) {
  iterateInLaunches(count, shift, 0, scratch);
}

void Passes::iterateTripling(u32 count, u32 tripling, const cl::Buffer& scratch) {
  iterateInLaunches(count, std::nullopt, tripling, scratch);
}

void Passes::iterateInLaunches(u32 count, std::optional<u32> shift, u32 tripling, const cl::Buffer& scratch) {
  while (count != 0) {
    const u32 most = plan_.launches == Launches::resident
                         ? std::clamp(queue_.launchWeight() / 2, 1U, mostIterationsPerLaunch)
                         : 1;
    const u32 now = std::min(count, most);
    const u32 later = now < 32 ? tripling >> now : 0;
    launchPasses(scratch, roundingSteps(shift, later == 0 ? tripling : tripling - (later << now), now), now);
    if (shift) shift = shiftAfter(*shift, now, exponent_);
    tripling = later;
    count -= now;
  }
}

void Passes::toWords(Finish finish, const cl::Buffer& words) {
  KernelSteps steps = roundingSteps(finish.shift, finish.triples ? 1 : 0, 1);
  steps.toWords = 1;
  launchPasses(words, steps, 0);
}

void Passes::takeStatus(KernelStatus* target) {
  const auto count = static_cast<u32>(sizeOf(tables_) / 16);
  setArguments(sumTables_, tables_, count, status_);
  if (flip_) flip_->launchesBefore = 0;
  applyFlip();
  queue_.launch(sumTables_, std::min(divideUp(count, sumThreads), 8 * target_.computeUnits), sumThreads);
  queue_.commands().enqueueReadBuffer(status_, CL_FALSE, 0, sizeof *target, target);
  queue_.commands().enqueueFillBuffer(status_, freshStatus_, 0, sizeof *target);
}

// In the last plane of the factor tree, and anywhere in doubles, this is a number in floating point.
void Passes::spoilData() {
  const size_t offset = plan_.transform.type == NumberType::fp64 ? 0 : plan_.dataBytes - sizeof(u64);
  queue_.commands().enqueueFillBuffer(data_, u64{0x7ff80000'7fc00000}, offset, sizeof(u64));
}

void Passes::causeStall(const cl::Buffer& scratch) {
  KernelSteps steps = roundingSteps(std::nullopt, 0, 1);
  steps.awaitedTag = steps.tag + 1;
  launchPasses(scratch, steps, 1);
}

// The seed's remainder picks the buffer. Only with separate launches do the carries and the words lie in
// memory between two of them, after the first.
void Passes::flipBit(u64 seed, const cl::Buffer& words) {
  const std::array buffers{data_, carries_, tables_, words};
  const size_t which = seed % buffers.size();
  std::mt19937_64 random(seed);
  const u64 bit = random() % (8 * sizeOf(buffers.at(which)));
  const u32 columnLaunches = plan_.launches == Launches::separate ? 2 : 1;
  flip_ = {buffers.at(which), bit, which % 2 == 1 ? 1 : static_cast<u32>(random() % 2) * columnLaunches};
}

void Passes::applyFlip() {
  if (!flip_ || flip_->launchesBefore-- != 0) return;
  const Flip flip = *std::exchange(flip_, std::nullopt);
  u8 byte = 0;
  queue_.commands().enqueueReadBuffer(flip.buffer, CL_TRUE, flip.bit / 8, 1, &byte);
  byte ^= 1 << flip.bit % 8;
  queue_.commands().enqueueWriteBuffer(flip.buffer, CL_TRUE, flip.bit / 8, 1, &byte);
}

}  // namespace gpuowl
