#include "engine/fft_kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <limits>

namespace gpuowl {

namespace {

// A launch of the resident kernel covers about this many words, 10 ms on an H100 and half a second on the
// weakest cards, well within a display's watchdog. Short lengths count as the one that fills the device.
constexpr u32 wordsPerLaunch = 512 << 20;
constexpr u32 mostIterationsPerLaunch = 1024;

}  // namespace

u32 doubledShift(u32 shift, u32 count, u32 exponent) {
  u64 result = shift;
  for (u64 power = 2; count != 0; count /= 2, power = power * power % exponent) {
    if (count % 2 != 0) result = result * power % exponent;
  }
  return static_cast<u32>(result);
}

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
  std::vector<Wanted> programs{{plan_.rows, {"squareRows"}},
                               {plan_.columns, {"columnsToWords", "finishWords", "wordsToColumns"}}};
  if (plan_.middle > 1) programs.push_back({plan_.rows, {"middleForward", "middleBack"}});
  if (plan_.launches == Launches::fused) programs.push_back({plan_.columns, {"carryColumns"}});
  if (plan_.launches == Launches::resident) programs.push_back({plan_.columns, {"iterate"}});
  compile(programs);
  tables_ = {context_, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, tables.values.size() * sizeof(Pair),
             tables.values.data()};
  KernelStatus status;
  status_ = {context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof status, &status};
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

u32 FftKernels::takeTags(u32 count) {
  return std::exchange(tagsUsed_, (tagsUsed_ + count) % carryTagCount) + 1;
}

void FftKernels::toColumns(const cl::Buffer& words) {
  if (data_() == nullptr) {
    const size_t carryBytes = sizeof(u64) * plan_.tiles() * plan_.height();
    carries_ = {context_, CL_MEM_READ_WRITE, carryBytes};
    queue_.commands().enqueueFillBuffer(carries_, u64{0}, 0, carryBytes);
    data_ = makeData();
  }
  launch("wordsToColumns", plan_.tiles(), plan_.columns.threads, data_, tables_, carries_, modulus_, u32{0},
         words);
}

void FftKernels::launchMiddle(const char* name) {
  if (plan_.middle == 1) return;
  const u32 threads = plan_.middleThreads();
  launch(name, plan_.storedRows() * (2 * plan_.rows.length() / threads), threads, data_, tables_);
}

void FftKernels::squareRows() {
  launchMiddle("middleForward");
  launch("squareRows", plan_.rowGroups(), plan_.rows.threads, data_, tables_);
  launchMiddle("middleBack");
}

void FftKernels::keepAsFactor() {
  if (spectrum_() == nullptr) {
    compile({{plan_.rows, {"transformRows"}}, {plan_.rows, {"multiplyRows"}}});
    spectrum_ = makeData();
  }
  launchMiddle("middleForward");
  launch("transformRows", plan_.rowGroups(), plan_.rows.threads, data_, tables_, spectrum_);
}

void FftKernels::multiplyRows() {
  launchMiddle("middleForward");
  launch("multiplyRows", plan_.rowGroups(), plan_.rows.threads, data_, tables_, spectrum_);
  launchMiddle("middleBack");
}

void FftKernels::launchToWords(const cl::Buffer& words, std::optional<u32> shift) {
  launch("columnsToWords", plan_.tiles(), plan_.columns.threads, data_, tables_, carries_, status_, modulus_,
         KernelShift(shift, exponent_, plan_.length()), takeTags(1), words);
}

void FftKernels::launchWaiting(u32 count, std::optional<u32> shift, bool stall) {
  const u32 tag = takeTags(count);
  const u32 awaitedTag = stall ? 0 : tag;
  const KernelShift position(shift, exponent_, plan_.length());
  if (plan_.launches == Launches::fused) {
    launch("carryColumns", plan_.tiles(), plan_.columns.threads, data_, tables_, carries_, status_, modulus_,
           position, tag, awaitedTag);
    squareRows();
    return;
  }
  const u32 groups = plan_.residentGroups(target_.computeUnits);
  cl::Kernel& kernel = kernels_.at("iterate");
  setArguments(kernel, data_, tables_, carries_, status_, modulus_, position, tag, awaitedTag, arrivals_,
               count);
  queue_.launch(kernel, groups, plan_.columns.threads, 2 * count);
  arrivals_ += 2 * groups * count;
}

void FftKernels::iterate(u32 count, std::optional<u32> shift, const cl::Buffer& scratch) {
  const u32 perLaunch = plan_.launches == Launches::resident
                            ? std::min(wordsPerLaunch / plan_.length(), mostIterationsPerLaunch)
                            : 1;
  while (count != 0) {
    const u32 now = std::min(count, perLaunch);
    if (plan_.launches == Launches::separate) {
      launchToWords(scratch, shift);
      launch("wordsToColumns", plan_.tiles(), plan_.columns.threads, data_, tables_, carries_, modulus_,
             u32{1}, scratch);
      squareRows();
    } else {
      launchWaiting(now, shift, false);
    }
    if (shift) shift = doubledShift(*shift, now, exponent_);
    count -= now;
  }
}

void FftKernels::toWords(const cl::Buffer& words, std::optional<u32> shift) {
  launchToWords(words, shift);
  const u32 threads = plan_.columns.threads;
  launch("finishWords", divideUp(plan_.tiles() * plan_.height(), threads), threads, words, carries_,
         modulus_);
}

void FftKernels::takeStatus(KernelStatus* target) {
  queue_.commands().enqueueReadBuffer(status_, CL_FALSE, 0, sizeof *target, target);
  queue_.commands().enqueueFillBuffer(status_, u32{0}, 0, offsetof(KernelStatus, arrivals));
}

void FftKernels::spoilData() {
  queue_.commands().enqueueFillBuffer(data_, std::numeric_limits<double>::quiet_NaN(), 0, sizeof(double));
}

void FftKernels::causeStall() {
  if (plan_.launches == Launches::separate) {
    queue_.commands().enqueueFillBuffer(status_, u32{1}, offsetof(KernelStatus, stalled), sizeof(u32));
  } else {
    launchWaiting(1, std::nullopt, true);
  }
}

}  // namespace gpuowl
