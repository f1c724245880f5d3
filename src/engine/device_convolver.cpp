#include "engine/device_convolver.h"

#include <algorithm>
#include <cmath>

#include "engine/lengths.h"
#include "engine/tree/tree_plan.h"

namespace gpuowl {

namespace {

// The kernels have these too.
constexpr u32 bankCount = 8;
constexpr u64 noSpectrum = ~u64{0};

// Registers for two groups on each compute unit.
Groups convolvingGroups(const Plan& plan) {
  constexpr u32 bytesOfDoubles = 128;
  constexpr u32 leavesOfTree = 16;
  const std::optional<TreePlan> tree = TreePlan::parse(plan.text);
  return {tree ? tree->leafCount() / leavesOfTree * treeChannels
               : static_cast<u32>(plan.dataBytes / bytesOfDoubles),
          Convolver::mostTargets, 2};
}

}  // namespace

// The variance of the error grows with the count of the products, and again by the rounding of their running
// sum. It shrinks 16-fold with each bit that a word has to spare.
bool allowsReach(u32 exponent, Transform transform, u32 reach) {
  if (transform.length == 0) return true;
  const double products = 2.0 * reach + 1;
  return exponent + transform.length * std::log2(products * (1 + products / 100)) / 4 <=
         largestExponent(transform);
}

DeviceConvolver::DeviceConvolver(Passes& passes, Operand first, u32 count, std::function<void()> freeData)
    : passes_(passes), first_(first), freeData_(std::move(freeData)), scratch_(passes.makeWords()) {
  const cl::Device device = passes.context().getInfo<CL_CONTEXT_DEVICES>().front();
  const u64 bytes = passes.plan().dataBytes;
  const u64 alignment = std::max<u64>(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 128);
  const u64 pitch = divideUp(bytes, alignment) * alignment;
  const u32 perBank = divideUp(count, bankCount);
  for (u32 index = 0; index < count; ++index) {
    if (index % perBank == 0) {
      banks_.emplace_back(passes.context(), CL_MEM_READ_WRITE, std::min(perBank, count - index) * pitch);
      // NVIDIA gives the parts of an unused buffer memory of their own, and later needs room for both.
      passes.queue().commands().enqueueFillBuffer(banks_.back(), u64{0}, 0, sizeof(u64));
      passes.queue().finish();
    }
    const cl_buffer_region region = {index % perBank * pitch, bytes};
    spectra_.push_back(
        banks_.back().createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region));
    entries_.push_back(region.origin + index / perBank);
  }
  banks_.resize(bankCount);
}

DeviceConvolver::~DeviceConvolver() {
  try {
    if (listSent_() != nullptr) waitFor(listSent_);
  } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): the next reading tells of it
  }
}

// Without waiting for the device, which has usually taken the last list long ago.
void DeviceConvolver::sendList(std::initializer_list<Operands> parts) {
  if (listSent_() != nullptr) waitFor(listSent_);
  list_.clear();
  for (const Operands part : parts) {
    for (const Operand operand : part)
      list_.push_back(operand == zero ? noSpectrum : entries_.at(operand - first_));
  }
  const size_t bytes = list_.size() * sizeof(u64);
  if (bytes > listRoom_) listOnDevice_ = {passes_.context(), CL_MEM_READ_ONLY, listRoom_ = 2 * bytes};
  const cl::CommandQueue& commands = passes_.queue().commands();
  commands.enqueueWriteBuffer(listOnDevice_, CL_FALSE, 0, bytes, list_.data(), nullptr, &listSent_);
  commands.flush();
}

void DeviceConvolver::convolve(Operands targets, Operands taps, Operands values) {
  // A launch then takes about as long as 20 squarings in doubles, or 100 in the factor tree.
  constexpr u32 productsPerLaunch = 1024;
  constexpr u32 launchWeight = 40;
  withOpenCl([&] {
    sendList({targets, taps, values});
    const auto count = static_cast<u32>(targets.size());
    const auto reach = static_cast<u32>(taps.size() - 1);
    const Groups groups = convolvingGroups(passes_.plan());
    const u32 share = divideUp(groups.count, divideUp(count * (reach + 1), productsPerLaunch));
    cl::Kernel& kernel = passes_.kernel("convolve", groups);
    for (u32 bank = 0; bank < bankCount; ++bank) kernel.setArg(2 + bank, banks_[bank]);
    for (u32 first = 0; first < groups.count; first += share) {
      setArgumentsFrom(kernel, 2 + bankCount, listOnDevice_, count, reach, first);
      passes_.queue().launch(kernel, std::min(share, groups.count - first), groups.threads, launchWeight);
    }
  });
}

void DeviceConvolver::carry(Operand target) {
  withOpenCl([&] {
    freeData_();
    passes_.restore(spectrum(target));
    passes_.carry({}, scratch_);
    passes_.keep(spectrum(target));
  });
}

}  // namespace gpuowl
