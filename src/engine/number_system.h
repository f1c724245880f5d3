// What a number type plugs into the engine: its lengths and their limits, its plans, and for each plan the
// kernels' text and tables. All of it is pure functions, which need no device.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/plan/plan.h"

namespace gpuowl {

// What a plan's kernels are made from, beside what every number type has (kernel_source.h).
struct Recipe {
  std::string preamble;
  std::vector<std::string> files;
  std::vector<u8> tables;             // a multiple of 16 bytes
  std::array<u64, 2> forSplitting{};  // see cl/shape/words.cl
};

class NumberSystem {
 public:
  virtual ~NumberSystem() = default;

  // In words, ascending.
  virtual std::span<const u32> lengths() const = 0;
  // With that many, a whole test is expected to stay below the round-off limit.
  virtual double mostBitsPerWord(u32 length) const = 0;
  // With fewer, carries would not die out.
  virtual u32 leastBitsPerWord() const = 0;
  // Of a stored word: 4 or 8.
  virtual u32 wordBytes() const = 0;

  // Up to `count` plans, the most promising first by a rough model of a GPU. Empty if none fits.
  virtual std::vector<Plan> candidates(u32 length, const Limits& limits, size_t count) const = 0;
  // Nothing unless `text` is the text of a plan that the kernels can carry out.
  virtual std::optional<Plan> parse(std::string_view text) const = 0;
  // The tables' layout and the preamble depend little on the exponent, so a plan is seldom compiled twice.
  virtual Recipe recipe(const Plan& plan, u32 exponent) const = 0;
};

const NumberSystem& numberSystem(NumberType type);

// Of any number type.
std::optional<Plan> parsePlan(std::string_view text);

}  // namespace gpuowl
