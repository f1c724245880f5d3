// The plan of stage 2. With x from stage 1, the term x^((mD)^2) - x^(u^2) covers both mD-u and mD+u. The
// first power takes giant steps of the stride D; the second comes from a table of offsets u. The more offsets
// the memory holds, the more primes find a partner with which to share a term.
#pragma once

#include <compare>
#include <vector>

#include "jobs/pm1/strides.h"

namespace gpuowl::pm1 {

// In squarings. The defaults are near enough on any device to choose a shape.
struct StageTwoCosts {
  double product = 1.35;  // with the difference of two operands
  double giantStep = 4.7;
  double summand = 0.005;  // of the polynomial's convolution; low, so that it is measured wherever it may pay
};

struct PairingShape {
  u32 stride = 0;   // a multiple of 6
  u32 entries = 0;  // of the table: at least one for each pair of classes +-r prime to the stride

  bool operator==(const PairingShape&) const = default;
};

// For the primes above `low`, which is at least 3, and up to `high`, with a table of at most `capacity` > 0.
PairingShape chooseShape(u32 low, u32 high, u64 capacity);
// In squarings, with the table's making.
double stageTwoCost(u32 low, u32 high, PairingShape shape, StageTwoCosts costs);

struct Term {
  u32 step;   // m
  u32 entry;  // u is offsets()[entry]

  auto operator<=>(const Term&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// Terms, in order, that cover the primes above `low` and up to `high`.
struct Segment {
  u32 low = 0;
  u32 high = 0;
  std::vector<Term> terms;
};

class Pairing {
 public:
  explicit Pairing(PairingShape shape);

  u32 stride() const { return stride_; }
  const std::vector<u32>& offsets() const { return offsets_; }

  // The fewest terms for the next few million numbers above `low`, which no prime of the stride exceeds. The
  // steps begin at that nearest to low + 1 or later, and those of the following segment come after them.
  Segment plan(u32 low, u32 high) const;

 private:
  void pairClass(u32 index, std::vector<u32> above, std::vector<u32> below, std::vector<Term>& terms) const;

  u32 stride_;
  std::vector<i32> classes_;  // the r = 1 mod 6 prime to the stride, with |r| below half of it
  std::vector<u32> offsets_;  // |sD + r|, for the classes in turn and for each shift s
};

}  // namespace gpuowl::pm1
