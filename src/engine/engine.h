// Arithmetic modulo 2^p-1: all that the tests, checks and proofs know of a device.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/residue.h"
#include "engine/transform.h"

namespace gpuowl {

class Convolver;

// A round-off error above this makes a result untrustworthy.
constexpr double roundOffLimit = 0.4;

// A register's value, and the health of all the engine's arithmetic since the previous reading.
struct Reading {
  Residue value;
  // The largest, 0 to 0.5; NaN if the data was not a number or out of range. For integers it is the share of
  // the primes' range in use, which has the same limit and the same remedy.
  double roundOff = 0;
  bool stalled = false;  // a wait between groups ran out
  // A table, carry or stored word changed in the device's memory. Only a new engine is sure to be whole.
  bool damaged = false;
  // When the host had it. The thread that judges it may run much later, and out of turn.
  std::chrono::steady_clock::time_point arrival = std::chrono::steady_clock::now();

  bool healthy() const { return roundOff <= roundOffLimit && !stalled && !damaged; }
};

// A deliberate fault in the result of one squaring.
struct Fault {
  enum class Kind {
    flip,    // a power of two, chosen by the seed, is added to one rounded word
    zero,    // the result is 0
    two,     // the result is the 2 that Lucas-Lehmer subtracts, at its shift
    nan,     // the data is not a number
    stall,   // a wait between groups runs out
    memory,  // one bit, chosen by the seed, flips in one of the device's buffers between two passes
  };
  Kind kind;
  u64 seed = 0;
};

// Operations take effect in the order of the calls, which come from one thread. They may return
// before the work is done, but sleep rather than run more than about 0.1 s ahead of the device.
// Splitting a run of squarings over several calls costs nothing.
class Engine {
 public:
  // A small index chosen by the caller. A register takes memory from when it is first written.
  using Register = u32;
  // Likewise, for a factor that is stored transformed, so that a product costs little more than a squaring.
  using Operand = u32;

  virtual ~Engine() = default;

  virtual u32 exponent() const = 0;
  virtual Transform transform() const = 0;
  u32 length() const { return transform().length; }
  // One line for the log on how the work is done.
  virtual std::string description() const = 0;

  virtual void write(Register target, const Residue& value) = 0;
  virtual void copy(Register target, Register source) = 0;
  virtual void multiply(Register target, Register factor) = 0;
  virtual void square(Register target, u32 count) = 0;
  // Lucas-Lehmer steps on a value held multiplied by 2^shift. Each step doubles the shift modulo p,
  // squares, and subtracts 2^(shift+1). Returns the final shift.
  virtual u32 squareMinusTwo(Register target, u32 count, u32 shift) = 0;
  // One squaring for each element, whose result is tripled where that is true.
  virtual void squareAndTriple(Register target, const std::vector<bool>& triples) = 0;

  virtual void prepare(Operand target, Register source) = 0;
  // Multiplies by `factor`, or by `factor` minus `less` at no more cost and no more round-off than a
  // squaring's. Consecutive products on one register are as cheap as consecutive squarings; any other call
  // ends the run.
  virtual void multiplyByOperand(Register target, Operand factor, std::optional<Operand> less) = 0;
  // The device memory that each operand takes. A register takes no more.
  virtual u64 operandBytes() const = 0;

  // For the `count` operands from `first` on, which lose their values and take their memory at once.
  virtual std::unique_ptr<Convolver> convolver(Operand first, u32 count) = 0;

  // The value as of this call. The device goes on with later calls while another thread fetches it.
  virtual std::future<Reading> read(Register source) = 0;

  // For timing only, as it may keep a core busy: returns the moment that the device is done.
  virtual void finish() {}

  // Spoils the next squaring, or product with an operand.
  virtual void inject(Fault fault) = 0;
};

struct EngineChoice {
  u32 length = 0;  // 0 picks the fastest length that is safe for the exponent
  // The plain path: no waits between groups, and no limit that the device reports is passed.
  bool legacy = false;
  std::optional<NumberType> type{};  // none picks the faster on this device
};

// A device's source of engines. Several threads may use one backend, each with its own engines.
class Backend {
 public:
  virtual ~Backend() = default;

  // Throws InputError if the exponent or the length cannot be used, RunError if the device fails.
  virtual std::unique_ptr<Engine> create(u32 exponent, EngineChoice choice) = 0;
  // The next length of the same number type that can hold the exponent, if there is one.
  virtual std::optional<u32> longerLength(u32 exponent, Transform transform) const = 0;
  // All the memory that the engines share.
  virtual u64 memoryBytes() const = 0;
};

}  // namespace gpuowl
