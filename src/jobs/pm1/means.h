// What a device offers stage 2, and the cheapest way to do it with that.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "jobs/pm1/method.h"
#include "jobs/pm1/pairing.h"
#include "jobs/pm1/polynomial_terms.h"

namespace gpuowl::pm1 {

// A transform for the polynomial, whose sums need shorter words than a squaring.
struct Room {
  Transform transform{};
  u64 capacity = 0;  // in entries
  u32 largestDegree = 0;
  double slowdown = 1;
};

struct StageTwoPlan {
  std::variant<PairingShape, PolynomialShape> shape;
  double cost = 0;
  Transform longer{};  // of length 0 unless the engine must change

  bool isPolynomial() const { return std::holds_alternative<PolynomialShape>(shape); }
};

// All costs are in squarings.
struct Means {
  u64 tableCapacity = 0;  // for pairing
  StageTwoCosts costs{};
  std::vector<Room> rooms{};  // the engine's own first

  // For the primes above `low` and up to `high`. Nothing if neither method fits.
  std::optional<StageTwoPlan> best(u32 low, u32 high) const;
};

struct Allowance {
  u64 memoryBytes = 0;
  std::optional<Method> method{};
  bool mayLengthen = true;
};

Means meansOf(const Engine& engine, const Backend& backend, Allowance allowance, StageTwoCosts costs);

// All the device memory that stage 2 takes with a table of so many entries.
u64 stageTwoBytes(const Engine& engine, Method method, u64 entries);

}  // namespace gpuowl::pm1
