#include "engine/device_engine.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>

#include "engine/device_convolver.h"
#include "engine/passes.h"
#include "engine/words.h"
#include "opencl/pinned_array.h"

namespace gpuowl {

namespace {

// One number and the status on their way to or from the device.
template <typename Stored>
struct Staging {
  Staging(const Queue& queue, u32 length) : words(queue, length), status(queue, 1) {}

  Reading interpret(u32 exponent) const {
    const KernelStatus seen = status.elements().front();
    const auto error = std::bit_cast<double>(u64{std::ranges::max(seen.largestErrors)} << 32);
    std::optional<Residue> value = fromWords<Stored>(exponent, words.elements());
    // Words that come of invalid data, or of carries that never arrived, say nothing of the memory. And it is
    // in vain that a group waits for a damaged carry.
    const bool damaged =
        seen.tableSum != 0 || (error <= 0.5 && (seen.damaged != 0 || (!value && seen.stalled == 0)));
    return {value ? *std::move(value) : Residue(exponent, 0),
            error <= 0.5 ? error : std::numeric_limits<double>::quiet_NaN(), seen.stalled != 0 && !damaged,
            damaged};
  }

  PinnedArray<Stored> words;
  PinnedArray<KernelStatus> status;
  std::atomic<bool> reading = false;  // while another thread has yet to convert the words
};

template <typename Stored>
class DeviceEngine : public Engine {
 public:
  DeviceEngine(const Device& device, const Plan& plan, u32 exponent, const KernelTarget& target,
               EngineDiagnostics diagnostics)
      : exponent_(exponent),
        diagnostics_(std::move(diagnostics)),
        passes_(device, plan, exponent, target, diagnostics_.onKernelTimes != nullptr,
                diagnostics_.onProgram),
        mapping_(passes_.context()) {}
  DeviceEngine(const DeviceEngine&) = delete;
  DeviceEngine& operator=(const DeviceEngine&) = delete;

  ~DeviceEngine() override {
    try {
      reportKernelTimes();
      passes_.queue().finish();
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): whoever waited for a result was told
    }
  }

  u32 exponent() const override { return exponent_; }
  Transform transform() const override { return passes_.plan().transform; }
  std::string description() const override { return passes_.plan().text; }

  void write(Register target, const Residue& value) override {
    withOpenCl([&] {
      if (underWay_ && underWay_->target == target) settle();
      const std::span<Stored> words = freeStaging()->words.elements();
      toWords(value, words);
      passes_.queue().write(allocated(target), words.data(), words.size_bytes());
    });
  }

  void copy(Register target, Register source) override {
    if (target == source) return;
    withOpenCl([&] {
      settle();
      commands().enqueueCopyBuffer(registers_.at(source), allocated(target), 0, 0, length() * sizeof(Stored));
    });
  }

  void multiply(Register target, Register factor) override {
    withOpenCl([&] {
      transformInto(factor_, factor);
      startProduct(target, factor_, {});
    });
  }

  void square(Register target, u32 count) override {
    withOpenCl([&] { squareRepeatedly(target, count, std::nullopt); });
  }

  u32 squareMinusTwo(Register target, u32 count, u32 shift) override {
    withOpenCl([&] { squareRepeatedly(target, count, shift); });
    return shiftAfter(shift, count, exponent_);
  }

  void squareAndTriple(Register target, const std::vector<bool>& triples) override {
    withOpenCl([&] {
      for (size_t done = 0; done < triples.size();) {
        if (fault_ || !underWay_ || underWay_->target != target || underWay_->finish.shift) {
          settle();
          passes_.startSquaring(registers_.at(target));
          underWay_ = {target, {.triples = triples[done++]}};
          applyFault();
          continue;
        }
        // A pass triples the product of the squaring before it.
        const auto count = static_cast<u32>(std::min<size_t>(triples.size() - done, 32));
        u32 tripling = 0;
        for (u32 bit = 0; bit < count; ++bit)
          tripling |= u32{std::exchange(underWay_->finish.triples, triples[done++])} << bit;
        passes_.iterateTripling(count, tripling, registers_.at(target));
      }
    });
  }

  void prepare(Operand target, Register source) override {
    withOpenCl([&] { transformInto(operands_[target], source); });
  }

  void multiplyByOperand(Register target, Operand factor, std::optional<Operand> less) override {
    withOpenCl([&] {
      startProduct(target, operands_.at(factor), less ? operands_.at(*less) : cl::Buffer());
      applyFault();
    });
  }

  u64 operandBytes() const override { return passes_.plan().dataBytes; }

  std::unique_ptr<Convolver> convolver(Operand first, u32 count) override {
    return withOpenCl([&] {
      auto made = std::make_unique<DeviceConvolver>(passes_, first, count, [this] { settle(); });
      for (Operand operand = first; operand < first + count; ++operand)
        operands_[operand] = made->spectrum(operand);
      return made;
    });
  }

  std::future<Reading> read(Register source) override {
    return withOpenCl([&] {
      settle();
      if (std::chrono::steady_clock::now() >= nextKernelTimes_) reportKernelTimes();
      const auto staging = freeStaging();
      const std::span<Stored> words = staging->words.elements();
      passes_.takeStatus(staging->status.elements().data());
      commands().enqueueReadBuffer(registers_.at(source), CL_FALSE, 0, words.size_bytes(), words.data());
      staging->reading = true;
      // The first reading is the probe's, whose caller draws the conclusions.
      const auto onStall = std::exchange(stallsCount_, true) ? diagnostics_.onStall : nullptr;
      return std::async(std::launch::async,
                        [staging, onStall, done = passes_.queue().mark(), exponent = exponent_] {
                          withOpenCl([&] { waitFor(done); });
                          Reading reading = staging->interpret(exponent);
                          staging->reading = false;
                          if (reading.stalled && onStall) onStall();
                          return reading;
                        });
    });
  }

  void finish() override {
    withOpenCl([&] { commands().finish(); });
  }

  void inject(Fault fault) override { fault_ = fault; }

 private:
  // A product that is still in the transform's buffer, where the next can go on from it.
  struct UnderWay {
    Register target;
    Finish finish;
  };

  const cl::CommandQueue& commands() { return passes_.queue().commands(); }

  const cl::Buffer& allocated(Register target) {
    if (!registers_.contains(target)) registers_.emplace(target, passes_.makeWords());
    return registers_[target];
  }

  std::shared_ptr<Staging<Stored>> freeStaging() {
    const auto found = std::ranges::find_if(stagings_, [](const auto& staging) { return !staging->reading; });
    if (found != stagings_.end()) return *found;
    return stagings_.emplace_back(std::make_shared<Staging<Stored>>(mapping_, length()));
  }

  void settle() {
    if (const auto product = std::exchange(underWay_, std::nullopt)) {
      passes_.toWords(product->finish, registers_.at(product->target));
    }
  }

  void transformInto(cl::Buffer& spectrum, Register source) {
    settle();
    if (spectrum() == nullptr) spectrum = passes_.makeSpectrum();
    passes_.load(registers_.at(source));
    passes_.keep(spectrum);
  }

  void startProduct(Register target, const cl::Buffer& factor, const cl::Buffer& less) {
    if (underWay_ && underWay_->target == target) {
      passes_.carry(underWay_->finish, registers_.at(target));
    } else {
      settle();
      passes_.load(registers_.at(target));
    }
    passes_.multiply(factor, less);
    underWay_ = {target, {}};
  }

  void squareRepeatedly(Register target, u32 count, std::optional<u32> shift) {
    const auto advanceShift = [&](u32 steps) {
      if (shift) shift = shiftAfter(*shift, steps, exponent_);
      count -= steps;
      underWay_ = {target, {shift}};
    };
    while (count != 0) {
      if (fault_ || !underWay_ || underWay_->target != target || underWay_->finish != Finish{shift}) {
        settle();
        passes_.startSquaring(registers_.at(target));
        advanceShift(1);
        applyFault();
      } else {
        passes_.iterate(count, shift, registers_.at(target));
        advanceShift(count);
      }
    }
  }

  // To the product under way.
  void applyFault() {
    const std::optional<Fault> fault = std::exchange(fault_, std::nullopt);
    if (!fault) return;
    const auto [target, finish] = *underWay_;
    stallsCount_ = false;
    switch (fault->kind) {
      case Fault::Kind::nan:
        return passes_.spoilData();
      case Fault::Kind::stall:
        return passes_.causeStall(registers_.at(target));
      case Fault::Kind::memory:
        return passes_.flipBit(fault->seed, registers_.at(target));
      case Fault::Kind::zero:
        return write(target, Residue(exponent_, 0));
      case Fault::Kind::two:
        return write(target, Residue::powerOfTwo(exponent_, finish.shift.value_or(0) + 1));
      case Fault::Kind::flip:
        settle();
        const size_t offset = fault->seed % length() * sizeof(Stored);
        Stored word = 0;
        commands().enqueueReadBuffer(registers_.at(target), CL_TRUE, offset, sizeof word, &word);
        word += Stored{storedWordFactor} << fault->seed / length() % (exponent_ / length());
        commands().enqueueWriteBuffer(registers_.at(target), CL_TRUE, offset, sizeof word, &word);
    }
  }

  void reportKernelTimes() {
    if (!diagnostics_.onKernelTimes) return;
    std::vector<EngineDiagnostics::KernelShare> shares;
    for (const auto& [name, time] : passes_.queue().takeKernelTimes()) {
      shares.push_back({name, time.launches, time.seconds, time.longest});
    }
    if (!shares.empty()) diagnostics_.onKernelTimes(shares);
    nextKernelTimes_ = std::chrono::steady_clock::now() + kernelTimesInterval;
  }

  static constexpr std::chrono::seconds kernelTimesInterval{10};

  u32 exponent_;
  EngineDiagnostics diagnostics_;
  Passes passes_;
  Queue mapping_;  // always idle, so that mapping never waits for the kernels
  std::map<Register, cl::Buffer> registers_;
  std::map<Operand, cl::Buffer> operands_;
  cl::Buffer factor_;  // of the last multiply()
  std::vector<std::shared_ptr<Staging<Stored>>> stagings_;
  std::optional<UnderWay> underWay_;
  std::optional<Fault> fault_;
  bool stallsCount_ = false;  // in the next reading
  std::chrono::steady_clock::time_point nextKernelTimes_ =
      std::chrono::steady_clock::now() + kernelTimesInterval;
};

}  // namespace

std::unique_ptr<Engine> makeDeviceEngine(const Device& device, const Plan& plan, u32 exponent,
                                         const KernelTarget& target, EngineDiagnostics diagnostics) {
  return withOpenCl([&]() -> std::unique_ptr<Engine> {
    if (numberSystem(plan.transform.type).wordBytes() == sizeof(u32))
      return std::make_unique<DeviceEngine<u32>>(device, plan, exponent, target, std::move(diagnostics));
    return std::make_unique<DeviceEngine<u64>>(device, plan, exponent, target, std::move(diagnostics));
  });
}

}  // namespace gpuowl
