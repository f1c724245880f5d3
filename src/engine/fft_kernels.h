// A plan's kernels and buffers on a device: the steps from which the engine puts its operations together.
#pragma once

#include <map>

#include "engine/kernel_arguments.h"
#include "engine/kernel_source.h"
#include "opencl/program.h"
#include "opencl/queue.h"

namespace gpuowl {

// Between a start and toWords() one product is in the transform's buffer. All calls throw cl::Error.
class FftKernels {
 public:
  // Compiles what squaring needs. The large buffers are allocated when first used.
  FftKernels(Device device, Plan plan, u32 exponent, KernelTarget target, bool timeKernels);

  // The words of a number, in order, as 32-bit integers.
  cl::Buffer makeWords() const;

  void startSquaring(const cl::Buffer& words);
  void startMultiplication(const cl::Buffer& words, const cl::Buffer& factorWords);
  // Each iteration finishes the squaring that is under way, subtracting 2^(shift+1) if there is a shift,
  // which then doubles, and starts the next. `scratch` may be overwritten.
  void iterate(u32 count, std::optional<u32> shift, const cl::Buffer& scratch);
  // Finishes the squaring or multiplication, with the same subtraction.
  void toWords(const cl::Buffer& words, std::optional<u32> shift);

  // Does not block. The error and the stall then start afresh.
  void takeStatus(KernelStatus* target);

  // Faults for the squaring under way.
  void spoilData();
  void causeStall(const cl::Buffer& scratch);

  // The transform of the last multiplication's factor.
  const cl::Buffer& spectrum() const { return spectrum_; }
  const Plan& plan() const { return plan_; }
  const cl::Context& context() const { return context_; }
  Queue& queue() { return queue_; }
  const std::string& compilerLog() const { return compilerLog_; }

 private:
  struct Wanted {
    const Pass& pass;  // sets the limit on registers
    std::vector<std::string> kernels;
  };
  std::vector<Wanted> squaringPrograms() const;
  void compile(const std::vector<Wanted>& programs);

  template <typename... Arguments>
  void launch(const char* name, u32 groups, u32 threads, const Arguments&... arguments);
  void launchColumns(const cl::Buffer& words, const KernelSteps& steps);
  void launchMiddle(const char* name);
  // A column pass, followed by `squarings` row passes with column passes between them.
  void launchPasses(const cl::Buffer& words, KernelSteps steps, u32 squarings);
  KernelSteps roundingSteps(std::optional<u32> shift, u32 count);
  KernelSteps loadingSteps() const;
  void allocate();
  cl::Buffer makeData() const;

  Device device_;
  Plan plan_;
  u32 exponent_;
  KernelTarget target_;
  KernelModulus modulus_;
  cl::Context context_;
  Queue queue_;
  std::string preamble_, compilerLog_;
  std::map<std::string, cl::Kernel, std::less<>> kernels_;
  cl::Buffer tables_, status_, data_, carries_, spectrum_;
  u32 tagsUsed_ = 0;  // modulo carryTagCount
};

}  // namespace gpuowl
