// The passes over a transform's data on a device: the steps from which the engine puts its operations
// together.
#pragma once

#include "engine/kernel_arguments.h"
#include "engine/kernel_set.h"
#include "opencl/queue.h"

namespace gpuowl {

// What is left to do to the product in the data when it becomes words again.
struct Finish {
  std::optional<u32> shift{};  // 2^(shift+1) is subtracted
  bool triples = false;

  bool operator==(const Finish&) const = default;
};

// All calls throw cl::Error. A `scratch` buffer of words may be overwritten.
class Passes {
 public:
  Passes(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target, bool timeKernels,
         KernelSet::Observer observer);

  // The words of a number, in order, and the data or a transformed factor.
  cl::Buffer makeWords() const;
  cl::Buffer makeSpectrum() const;

  // The column pass leaves a number in the data: from words, or from the product that was there.
  void load(const cl::Buffer& words);
  void carry(Finish finish, const cl::Buffer& scratch);
  // Either of those, then one of these row passes. `less` may be null.
  void keep(const cl::Buffer& spectrum);
  void multiply(const cl::Buffer& factor, const cl::Buffer& less);

  // Leaves a sum of products of spectra in the data, as multiply() leaves a product.
  void restore(const cl::Buffer& spectrum);

  // Both passes.
  void startSquaring(const cl::Buffer& words);
  // Each iteration finishes the product that is under way and squares it. A shift then doubles.
  void iterate(u32 count, std::optional<u32> shift, const cl::Buffer& scratch);
  // The same, for at most 32 iterations, each with a bit of `tripling`.
  void iterateTripling(u32 count, u32 tripling, const cl::Buffer& scratch);

  void toWords(Finish finish, const cl::Buffer& words);

  // Does not block. The status then starts afresh, and its tableSum is 0 if the tables are whole.
  void takeStatus(KernelStatus* target);

  // Faults for the product under way.
  void spoilData();
  void causeStall(const cl::Buffer& scratch);
  // Flips a bit before one of the next launches; `words` are the product's.
  void flipBit(u64 seed, const cl::Buffer& words);

  // With the data and the tables as its first arguments.
  cl::Kernel& kernel(const char* name, const Groups& groups);

  const Plan& plan() const { return plan_; }
  const cl::Context& context() const { return context_; }
  Queue& queue() { return queue_; }

 private:
  Passes(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target, bool timeKernels,
         KernelSet::Observer observer, Recipe recipe);

  template <typename... Arguments>
  void launch(const char* name, const Groups& groups, const Arguments&... arguments);
  void launchColumns(const cl::Buffer& words, const KernelSteps& steps);
  template <typename... Arguments>
  void launchRows(const char* name, const Arguments&... arguments);
  // A column pass, followed by `squarings` row passes with column passes between them.
  void launchPasses(const cl::Buffer& words, KernelSteps steps, u32 squarings);
  void iterateInLaunches(u32 count, std::optional<u32> shift, u32 tripling, const cl::Buffer& scratch);
  KernelSteps roundingSteps(std::optional<u32> shift, u32 tripling, u32 count);
  KernelSteps loadingSteps();
  void applyFlip();

  struct Flip {
    cl::Buffer buffer;
    u64 bit;
    u32 launchesBefore;
  };

  Plan plan_;
  u32 exponent_;
  KernelTarget target_;
  KernelModulus modulus_;
  cl::Context context_;
  Queue queue_;
  KernelStatus freshStatus_;
  cl::Buffer tables_, status_, data_, carries_;
  KernelSet kernels_;
  cl::Kernel sumTables_;
  u32 tagsUsed_ = 0;  // modulo carryTagCount
  std::optional<Flip> flip_;
};

}  // namespace gpuowl
