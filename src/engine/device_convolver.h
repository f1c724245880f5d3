// The convolver on an OpenCL device; its kernels are described in cl/shape/convolution.cl.
#pragma once

#include <functional>

#include "engine/convolver.h"
#include "engine/passes.h"

namespace gpuowl {

// A kernel can be given only a few buffers, so the operands are parts of large ones, the banks.
class DeviceConvolver : public Convolver {
 public:
  // `freeData` is called before the passes' data is overwritten. Throws cl::Error or RunError.
  DeviceConvolver(Passes& passes, Operand first, u32 count, std::function<void()> freeData);
  DeviceConvolver(const DeviceConvolver&) = delete;
  DeviceConvolver& operator=(const DeviceConvolver&) = delete;
  ~DeviceConvolver() override;

  const cl::Buffer& spectrum(Operand operand) const { return spectra_.at(operand - first_); }

  void convolve(Operands targets, Operands taps, Operands values) override;
  void carry(Operand target) override;

 private:
  void sendList(std::initializer_list<Operands> parts);

  Passes& passes_;
  Operand first_;
  std::function<void()> freeData_;
  std::vector<cl::Buffer> banks_, spectra_;
  std::vector<u64> entries_;  // for each spectrum
  cl::Buffer scratch_;
  std::vector<u64> list_;
  cl::Buffer listOnDevice_;
  size_t listRoom_ = 0;
  cl::Event listSent_;
};

}  // namespace gpuowl
