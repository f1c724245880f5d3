#include "engine/fft_kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <limits>

#include "base/residue.h"

namespace gpuowl {

namespace {

// A launch of the resident kernel covers about this many words, 10 ms on an H100 and half a second on the
// weakest cards, well within a display's watchdog. Short lengths count as the one that fills the device.
constexpr u32 wordsPerLaunch = 512 << 20;
constexpr u32 mostIterationsPerLaunch = 1024;

}  // namespace

FftKernels::FftKernels(Device device, Plan plan, u32 exponent, KernelTarget target, bool timeKernels)
    : device_(std::move(device)),
      plan_(std::move(plan)),
      exponent_(exponent),
      target_(std::move(target)),
      modulus_(exponent, plan_.length()),
      context_(contextFor(device_)),
      queue_(context_, timeKernels) {
  Tables tables = makeTables(plan_, exponent);
  preamble_ = kernelPreamble(plan_, tables, exponent, target_);
  compile(squaringPrograms());
  tables_ = {context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, tables.values.size() * sizeof(Pair),
             tables.values.data()};
  KernelStatus status;
  status_ = {context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof status, &status};
}

// With PTX one kernel takes every step; see cl/columns.cl.
std::vector<FftKernels::Wanted> FftKernels::squaringPrograms() const {
  const bool resident = plan_.launches == Launches::resident;
  if (target_.ptx != 0 && resident) return {{plan_.columns, {"iterate"}}};
  Wanted rows{plan_.rows, {"squareRows"}};
  if (plan_.middle > 1) rows.kernels.insert(rows.kernels.end(), {"middleForward", "middleBack"});
  if (target_.ptx != 0) return {rows, {plan_.columns, {"passColumns"}}};
  Wanted columns{plan_.columns, {"columnsToWords", "wordsToColumns", "finishWords"}};
  if (plan_.launches != Launches::separate)
    columns.kernels.emplace_back(resident ? "iterate" : "carryColumns");
  return {rows, columns};
}

void FftKernels::compile(const std::vector<Wanted>& programs) {
  std::vector<std::future<Program>> builds;
  for (const Wanted& wanted : programs) {
    ProgramSource source{preamble_, kernelFiles(), target_.compilerOptions};
    for (const std::string& name : wanted.kernels) source.preamble += fmt::format("#define WITH_{}\n", name);
    if (target_.ptx != 0)
      source.options += fmt::format(" -cl-nv-maxrregcount={}", wanted.pass.registerLimit());
    builds.push_back(
        std::async(std::launch::async, [this, source] { return buildProgram(device_, source); }));
  }
  for (size_t index = 0; index < programs.size(); ++index) {
    const Program program = builds[index].get();
    compilerLog_ += program.log;
    for (const std::string& name : programs[index].kernels) kernels_[name] = {program.handle, name.c_str()};
  }
}

template <typename... Arguments>
void FftKernels::launch(const char* name, u32 groups, u32 threads, const Arguments&... arguments) {
  cl::Kernel& kernel = kernels_.find(name)->second;
  setArguments(kernel, arguments...);
  queue_.launch(kernel, groups, threads);
}

cl::Buffer FftKernels::makeWords() const {
  return {context_, CL_MEM_READ_WRITE, plan_.length() * sizeof(i32)};
}

cl::Buffer FftKernels::makeData() const {
  return {context_, CL_MEM_READ_WRITE, sizeof(Pair) * 2 * plan_.storedRows() * plan_.width()};
}

void FftKernels::allocate() {
  if (data_() != nullptr) return;
  const size_t carryBytes =
      sizeof(u64) * (plan_.carrySlots(target_.computeUnits) * plan_.height() + plan_.tiles());
  carries_ = {context_, CL_MEM_READ_WRITE, carryBytes};
  queue_.commands().enqueueFillBuffer(carries_, u64{0}, 0, carryBytes);
  data_ = makeData();
}

KernelSteps FftKernels::loadingSteps() const {
  return {1, 0, 0, 0, 0, {std::nullopt, exponent_, plan_.length()}};
}

// For `count` column passes, each with a tag of its own.
KernelSteps FftKernels::roundingSteps(std::optional<u32> shift, u32 count) {
  const u32 tag = std::exchange(tagsUsed_, (tagsUsed_ + count) % carryTagCount) + 1;
  return {0, 1, 0, tag, tag, {shift, exponent_, plan_.length()}};
}

void FftKernels::launchMiddle(const char* name) {
  if (plan_.middle == 1) return;
  const u32 threads = plan_.middleThreads();
  launch(name, plan_.storedRows() * (2 * plan_.rows.length() / threads), threads, data_, tables_);
}

void FftKernels::launchColumns(const cl::Buffer& words, const KernelSteps& steps) {
  constexpr std::array names{"carryColumns", "columnsToWords", "wordsToColumns", "finishWords"};
  launch(target_.ptx != 0 ? "passColumns" : names.at(2 * steps.fromWords + steps.toWords), plan_.tiles(),
         plan_.columns.threads, data_, tables_, words, carries_, status_, modulus_, steps);
}

void FftKernels::launchPasses(const cl::Buffer& words, KernelSteps steps, u32 squarings) {
  if (plan_.launches == Launches::resident && (target_.ptx != 0 || steps.fromWords + steps.toWords == 0)) {
    const u32 groups = plan_.residentGroups(target_.computeUnits);
    cl::Kernel& kernel = kernels_.at("iterate");
    setArguments(kernel, data_, tables_, words, carries_, status_, modulus_, steps, squarings);
    queue_.launch(kernel, groups, plan_.columns.threads, std::max(2 * squarings, 1U));
    return;
  }
  if (plan_.launches == Launches::separate && steps.fromWords == 0) {
    launchColumns(words, {0, 0, 1, steps.tag, 0, steps.shift});
    steps.fromWords = 1;
  }
  launchColumns(words, steps);
  if (squarings == 0) return;
  launchMiddle("middleForward");
  launch("squareRows", plan_.rowGroups(), plan_.rows.threads, data_, tables_);
  launchMiddle("middleBack");
}

void FftKernels::startSquaring(const cl::Buffer& words) {
  allocate();
  // Whatever is left there could pass for the columns' points; see cl/handover.cl.
  if (plan_.launches == Launches::resident)
    queue_.commands().enqueueFillBuffer(data_, u64{0}, 0, data_.getInfo<CL_MEM_SIZE>());
  launchPasses(words, loadingSteps(), 1);
}

void FftKernels::startMultiplication(const cl::Buffer& words, const cl::Buffer& factorWords) {
  allocate();
  if (spectrum_() == nullptr) {
    compile({{plan_.rows, {"transformRows"}}, {plan_.rows, {"multiplyRows"}}});
    spectrum_ = makeData();
  }
  for (const auto& [name, number] : {std::pair{"transformRows", &factorWords}, {"multiplyRows", &words}}) {
    launchPasses(*number, loadingSteps(), 0);
    launchMiddle("middleForward");
    launch(name, plan_.rowGroups(), plan_.rows.threads, data_, tables_, spectrum_);
  }
  launchMiddle("middleBack");
}

void FftKernels::iterate(u32 count, std::optional<u32> shift, const cl::Buffer& scratch) {
  const u32 perLaunch = plan_.launches == Launches::resident
                            ? std::min(wordsPerLaunch / plan_.length(), mostIterationsPerLaunch)
                            : 1;
  while (count != 0) {
    const u32 now = std::min(count, perLaunch);
    launchPasses(scratch, roundingSteps(shift, now), now);
    if (shift) shift = shiftAfter(*shift, now, exponent_);
    count -= now;
  }
}

void FftKernels::toWords(const cl::Buffer& words, std::optional<u32> shift) {
  KernelSteps steps = roundingSteps(shift, 1);
  steps.toWords = 1;
  launchPasses(words, steps, 0);
}

void FftKernels::takeStatus(KernelStatus* target) {
  queue_.commands().enqueueReadBuffer(status_, CL_FALSE, 0, sizeof *target, target);
  queue_.commands().enqueueFillBuffer(status_, u32{0}, 0, sizeof *target);
}

void FftKernels::spoilData() {
  queue_.commands().enqueueFillBuffer(data_, std::numeric_limits<double>::quiet_NaN(), 0, sizeof(double));
}

void FftKernels::causeStall(const cl::Buffer& scratch) {
  KernelSteps steps = roundingSteps(std::nullopt, 1);
  steps.awaitedTag = steps.tag + 1;
  launchPasses(scratch, steps, 1);
}

}  // namespace gpuowl
