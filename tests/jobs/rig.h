// What the tests of the kinds of work share: answers by plain GMP, a work folder to run in, and a device that
// misbehaves on demand.
#pragma once

#include <algorithm>
#include <fstream>
#include <functional>

#include "base/files.h"
#include "base/log.h"
#include "engine/convolver.h"
#include "engine/gmp_engine.h"
#include "store/checkpoint.h"
#include "support/temporary_folder.h"
#include "work/work_kind.h"

namespace gpuowl {

inline mpz_class lucasLehmerTerm(u32 exponent, u32 iteration) {
  const mpz_class modulus = mersenneNumber(exponent);
  mpz_class term = 4;
  for (u32 step = 0; step < iteration; ++step) term = (term * term + modulus - 2) % modulus;
  return term;
}

inline u64 lucasLehmerRes64(u32 exponent) { return lucasLehmerTerm(exponent, exponent - 2).get_ui(); }

inline u64 fermatRes64(u32 exponent) {
  return powerModulo(3, mersenneNumber(exponent) - 1, mersenneNumber(exponent)).get_ui();
}

inline void writeBytes(const std::filesystem::path& path, Bytes bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << asText(bytes);
}

// GMP's arithmetic, posing as FFTs of 512, 1024 and 2048 words.
class FaultyBackend : public Backend {
 public:
  enum class Operation { write, copy, multiply, square };

  // Called with the exact engine and the register just changed.
  std::function<void(Operation, Engine&, Engine::Register)> afterOperation = [](auto, auto&, auto) {};
  std::function<void(Reading&, EngineChoice)> onReading = [](auto&, auto) {};
  std::vector<EngineChoice> created;
  u64 squarings = 0;
  u64 multiplications = 0;

  static void spoil(Engine& exact, Engine::Register target) {
    exact.write(target, exact.read(target).get().value + Residue::powerOfTwo(exact.exponent(), 100));
  }

  std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) override {
    choice.length = std::max(choice.length, 512U);
    created.push_back(choice);
    return std::make_unique<FaultyEngine>(*this, exponent, choice);
  }
  std::optional<u32> longerLength(u32 /*exponent*/, Transform transform) const override {
    return transform.length < 2048 ? std::optional(2 * transform.length) : std::nullopt;
  }
  u64 memoryBytes() const override { return GmpBackend().memoryBytes(); }

 private:
  class FaultyEngine : public Engine {
   public:
    FaultyEngine(FaultyBackend& backend, u32 exponent, EngineChoice choice)
        : backend_(backend), exact_(makeGmpEngine(exponent)), choice_(choice) {}

    u32 exponent() const override { return exact_->exponent(); }
    Transform transform() const override { return {choice_.type.value_or(NumberType::fp64), choice_.length}; }
    std::string description() const override { return "a faulty device"; }
    void inject(Fault fault) override { exact_->inject(fault); }

    void write(Register target, const Residue& value) override {
      exact_->write(target, value);
      backend_.afterOperation(Operation::write, *exact_, target);
    }
    void copy(Register target, Register source) override {
      exact_->copy(target, source);
      backend_.afterOperation(Operation::copy, *exact_, target);
    }
    void multiply(Register target, Register factor) override {
      exact_->multiply(target, factor);
      ++backend_.multiplications;
      backend_.afterOperation(Operation::multiply, *exact_, target);
    }
    void square(Register target, u32 count) override {
      exact_->square(target, count);
      squared(target, count);
    }
    u32 squareMinusTwo(Register target, u32 count, u32 shift) override {
      shift = exact_->squareMinusTwo(target, count, shift);
      squared(target, count);
      return shift;
    }
    void squareAndTriple(Register target, const std::vector<bool>& triples) override {
      exact_->squareAndTriple(target, triples);
      squared(target, static_cast<u32>(triples.size()));
    }
    void prepare(Operand target, Register source) override { exact_->prepare(target, source); }
    void multiplyByOperand(Register target, Operand factor, std::optional<Operand> less) override {
      exact_->multiplyByOperand(target, factor, less);
      ++backend_.multiplications;
      backend_.afterOperation(Operation::multiply, *exact_, target);
    }
    u64 operandBytes() const override { return exact_->operandBytes(); }
    std::unique_ptr<Convolver> convolver(Operand first, u32 count) override {
      return exact_->convolver(first, count);
    }
    std::future<Reading> read(Register source) override {
      Reading reading = exact_->read(source).get();
      backend_.onReading(reading, choice_);
      std::promise<Reading> promise;
      promise.set_value(std::move(reading));
      return promise.get_future();
    }

   private:
    void squared(Register target, u32 count) {
      backend_.squarings += count;
      backend_.afterOperation(Operation::square, *exact_, target);
    }

    FaultyBackend& backend_;
    std::unique_ptr<Engine> exact_;
    EngineChoice choice_;
  };
};

// A result, taken apart.
struct Answer {
  Result result;
  bool mismatch = false;
  bool prime = false;
  u64 res64 = 0;
  u32 shift = 0;
  u32 fftLength = 0;
  ErrorCounts errors{};  // of the finished checkpoint
  u32 proofPower = 0;
  std::string proofMd5{};

  // Any key of the result line; a string comes without its quotes.
  std::string operator[](const std::string& key) const;
};

// One job in a folder of its own, without a queue.
struct Rig {
  explicit Rig(JobPointer asked);
  // A Lucas-Lehmer or PRP test.
  Rig(TestKind kind, u32 exponent);

  Workbench bench();
  // Nothing after a stop.
  std::optional<Answer> run(bool retire = false);
  Answer finish() {
    settings.iterations.reset();
    return run(true).value();
  }
  void runFor(u32 iterations) {
    settings.iterations = iterations;
    if (run()) throw std::logic_error("the test finished early");
  }

  void inject(Fault::Kind kind, u32 iteration, u64 seed = 0) {
    settings.injections.push_back({{kind, seed}, iteration});
  }
  bool logged(std::string_view text) const { return log.captured().find(text) != std::string::npos; }
  std::filesystem::path testFolder() const { return folder / job->folderName(); }
  std::vector<SavedJob> saved() const;
  // A test's, without its residues.
  Checkpoint newest() const;
  ErrorCounts errors() const { return newest().record.history.errors; }

  TemporaryFolder folder;
  JobPointer job;
  std::string id;
  JobSettings settings;
  FaultyBackend device;
  Backend* backend = &device;
  Backend* twinBackend = nullptr;
  std::function<bool()> stopRequested = [] { return false; };
  std::function<void()> releaseDevice = [] {};
  Log log = Log::toMemory();
};

}  // namespace gpuowl
