#include "engine/fft_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>

#include "engine/fft_kernels.h"
#include "engine/words.h"
#include "opencl/pinned_array.h"

namespace gpuowl {

namespace {

// One number and the status on their way to or from the device.
struct Staging {
  Staging(const Queue& queue, u32 length) : words(queue, length), status(queue, 1) {}

  PinnedArray<i32> words;
  PinnedArray<KernelStatus> status;
  std::atomic<bool> reading = false;  // while another thread has yet to convert the words
};

Reading interpret(const Staging& staging, u32 exponent) {
  const KernelStatus status = staging.status.elements().front();
  const auto error = std::bit_cast<double>(u64{status.largestError} << 32);
  return {fromWords(exponent, staging.words.elements()),
          error <= 0.5 ? error : std::numeric_limits<double>::quiet_NaN(), status.stalled != 0};
}

class FftEngine : public Engine {
 public:
  FftEngine(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target,
            FftDiagnostics diagnostics)
      : exponent_(exponent),
        diagnostics_(std::move(diagnostics)),
        kernels_(device, plan, exponent, target, diagnostics_.onKernelTimes != nullptr),
        mapping_(kernels_.context()) {
    if (diagnostics_.onCompilerLog) diagnostics_.onCompilerLog(kernels_.compilerLog());
  }
  FftEngine(const FftEngine&) = delete;
  FftEngine& operator=(const FftEngine&) = delete;

  ~FftEngine() override {
    try {
      reportKernelTimes();
      kernels_.queue().finish();
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): whoever waited for a result was told
    }
  }

  u32 exponent() const override { return exponent_; }
  Transform transform() const override { return {NumberType::fp64, kernels_.plan().length()}; }
  std::string description() const override { return kernels_.plan().text(); }

  void write(Register target, const Residue& value) override {
    withOpenCl([&] {
      if (underWay_ && underWay_->target == target) settle();
      const std::span<i32> words = freeStaging()->words.elements();
      toWords(value, words);
      kernels_.queue().write(allocated(target), words.data(), words.size_bytes());
    });
  }

  void copy(Register target, Register source) override {
    if (target == source) return;
    withOpenCl([&] {
      settle();
      commands().enqueueCopyBuffer(registers_.at(source), allocated(target), 0, 0, length() * sizeof(i32));
    });
  }

  void multiply(Register target, Register factor) override {
    withOpenCl([&] {
      settle();
      kernels_.startMultiplication(registers_.at(target), registers_.at(factor));
      underWay_ = {target, std::nullopt};
    });
  }

  void square(Register target, u32 count) override {
    withOpenCl([&] { squareRepeatedly(target, count, std::nullopt); });
  }

  u32 squareMinusTwo(Register target, u32 count, u32 shift) override {
    withOpenCl([&] { squareRepeatedly(target, count, shift); });
    return shiftAfter(shift, count, exponent_);
  }

  void squareAndTriple(Register /*target*/, const std::vector<bool>& /*triples*/) override { refuse(); }
  void prepare(Operand /*target*/, Register /*source*/) override { refuse(); }
  void multiplyByOperand(Register /*target*/, Operand /*factor*/, std::optional<Operand> /*less*/) override {
    refuse();
  }
  u64 operandBytes() const override { return u64{length()} * sizeof(double); }

  std::future<Reading> read(Register source) override {
    return withOpenCl([&] {
      settle();
      if (std::chrono::steady_clock::now() >= nextKernelTimes_) reportKernelTimes();
      const std::shared_ptr<Staging> staging = freeStaging();
      const std::span<i32> words = staging->words.elements();
      commands().enqueueReadBuffer(registers_.at(source), CL_FALSE, 0, words.size_bytes(), words.data());
      kernels_.takeStatus(staging->status.elements().data());
      staging->reading = true;
      return std::async(std::launch::async, [staging, done = kernels_.queue().mark(), exponent = exponent_] {
        withOpenCl([&] { waitFor(done); });
        Reading reading = interpret(*staging, exponent);
        staging->reading = false;
        return reading;
      });
    });
  }

  void finish() override {
    withOpenCl([&] { commands().finish(); });
  }

  void inject(Fault fault) override { fault_ = fault; }

 private:
  // A product that is still in the transform's buffer, where the next squaring can go on from it.
  struct UnderWay {
    Register target;
    std::optional<u32> shift;  // if 2^(shift+1) is yet to be subtracted
  };

  [[noreturn]] static void refuse() { throw RunError("the device cannot do that yet"); }

  const cl::CommandQueue& commands() { return kernels_.queue().commands(); }

  const cl::Buffer& allocated(Register target) {
    if (!registers_.contains(target)) registers_[target] = kernels_.makeWords();
    return registers_[target];
  }

  std::shared_ptr<Staging> freeStaging() {
    const auto found = std::ranges::find_if(stagings_, [](const auto& staging) { return !staging->reading; });
    if (found != stagings_.end()) return *found;
    return stagings_.emplace_back(std::make_shared<Staging>(mapping_, length()));
  }

  void settle() {
    if (const auto product = std::exchange(underWay_, std::nullopt)) {
      kernels_.toWords(registers_.at(product->target), product->shift);
    }
  }

  void squareRepeatedly(Register target, u32 count, std::optional<u32> shift) {
    if (count == 0) return;
    const auto advanceShift = [&](u32 steps) {
      if (shift) shift = shiftAfter(*shift, steps, exponent_);
      count -= steps;
      underWay_ = {target, shift};
    };
    if (fault_ || !underWay_ || underWay_->target != target || underWay_->shift != shift) {
      settle();
      kernels_.startSquaring(registers_.at(target));
      advanceShift(1);
    }
    if (const auto fault = std::exchange(fault_, std::nullopt)) {
      applyFault(*fault, target, shift);
      squareRepeatedly(target, count, shift);
      return;
    }
    kernels_.iterate(count, shift, registers_.at(target));
    advanceShift(count);
  }

  void applyFault(Fault fault, Register target, std::optional<u32> shift) {
    switch (fault.kind) {
      case Fault::Kind::nan:
        return kernels_.spoilData();
      case Fault::Kind::stall:
        return kernels_.causeStall(registers_.at(target));
      case Fault::Kind::memory:
        refuse();
      case Fault::Kind::zero:
        return write(target, Residue(exponent_, 0));
      case Fault::Kind::two:
        return write(target, Residue::powerOfTwo(exponent_, shift.value_or(0) + 1));
      case Fault::Kind::flip:
        settle();
        const size_t offset = fault.seed % length() * sizeof(i32);
        i32 word = 0;
        commands().enqueueReadBuffer(registers_.at(target), CL_TRUE, offset, sizeof word, &word);
        word += 1 << fault.seed / length() % (exponent_ / length());
        commands().enqueueWriteBuffer(registers_.at(target), CL_TRUE, offset, sizeof word, &word);
    }
  }

  void reportKernelTimes() {
    if (!diagnostics_.onKernelTimes) return;
    std::vector<FftDiagnostics::KernelShare> shares;
    for (const auto& [name, time] : kernels_.queue().takeKernelTimes()) {
      shares.push_back({name, time.launches, time.seconds});
    }
    if (!shares.empty()) diagnostics_.onKernelTimes(shares);
    nextKernelTimes_ = std::chrono::steady_clock::now() + kernelTimesInterval;
  }

  static constexpr std::chrono::seconds kernelTimesInterval{10};

  u32 exponent_;
  FftDiagnostics diagnostics_;
  FftKernels kernels_;
  Queue mapping_;  // always idle, so that mapping never waits for the kernels
  std::map<Register, cl::Buffer> registers_;
  std::vector<std::shared_ptr<Staging>> stagings_;
  std::optional<UnderWay> underWay_;
  std::optional<Fault> fault_;
  std::chrono::steady_clock::time_point nextKernelTimes_ =
      std::chrono::steady_clock::now() + kernelTimesInterval;
};

}  // namespace

std::unique_ptr<Engine> makeFftEngine(const Device& device, const Plan& plan, u32 exponent,
                                      const KernelTarget& target, FftDiagnostics diagnostics) {
  return withOpenCl(
      [&] { return std::make_unique<FftEngine>(device, plan, exponent, target, std::move(diagnostics)); });
}

}  // namespace gpuowl
