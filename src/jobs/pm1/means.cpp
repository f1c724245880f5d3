#include "jobs/pm1/means.h"

#include <algorithm>
#include <cmath>

#include "engine/convolver.h"

namespace gpuowl::pm1 {

namespace {

// The memory beside the table, in entries: the registers, a few operands, and the engine's data and tables.
u64 entriesBeside(Method method) { return method == Method::pairing ? 12 : 18; }

// NVIDIA gives a large buffer whole pages of 2 MB, which makes 3% at 140M.
u64 allocatedBytes(u64 bytes) {
  constexpr u64 page = 2 << 20;
  return bytes < page / 2 ? bytes : divideUp(bytes, page) * page;
}

u64 capacityOf(Method method, u64 memoryBytes, u64 entryBytes) {
  return std::max(memoryBytes / allocatedBytes(entryBytes), entriesBeside(method)) - entriesBeside(method);
}

double polynomialCost(u32 terms, PolynomialShape shape, StageTwoCosts costs) {
  constexpr double carry = 1.5;
  const double degree = shape.degree;
  // A short block reads as many powers as a full one.
  const double fullness = (1 + 48.0 / shape.block) / (1 + 48.0 / Convolver::mostTargets);
  const double term = costs.giantStep + (2 * degree + 1) * costs.summand * fullness + carry + costs.product +
                      4.0 / shape.block;
  // The product tree has a convolution for each factor, and a carry for each on each level.
  const double taps = degree * (50 + carry * std::log2(degree) + 2 * degree * costs.summand);
  const double checks = 2 * (400 + 1.5 * shape.stride);
  return terms * term + taps + 2 * degree * costs.giantStep + checks;
}

}  // namespace

std::optional<StageTwoPlan> Means::best(u32 low, u32 high) const {
  // For compiling the kernels and allocating the memory: about two seconds at 140M on an H100.
  constexpr double startingCost = 15'000;
  std::optional<StageTwoPlan> plan;
  if (tableCapacity != 0) {
    const PairingShape shape = chooseShape(low, high, tableCapacity);
    plan = {shape, stageTwoCost(low, high, shape, costs)};
  }
  for (const Room& room : rooms) {
    for (const Stride& stride : strides) {
      PolynomialShape shape = {stride.length, stride.classes, 0};
      if (shape.degree > room.largestDegree || shape.entries() >= room.capacity || stride.largestPrime > low)
        continue;
      const u32 terms = nearestStep(high, shape.stride) - nearestStep(low, shape.stride) + 1;
      shape.block =
          static_cast<u32>(std::min<u64>({room.capacity - shape.entries(), Convolver::mostTargets, terms}));
      const double cost = startingCost + room.slowdown * polynomialCost(terms, shape, costs);
      if (!plan || cost < plan->cost)
        plan = {shape, cost, &room == &rooms.front() ? Transform() : room.transform};
    }
  }
  return plan;
}

Means meansOf(const Engine& engine, const Backend& backend, Allowance allowance, StageTwoCosts costs) {
  constexpr u32 mostRooms = 4;
  Means means = {.costs = costs};
  if (allowance.method != Method::polynomial)
    means.tableCapacity = capacityOf(Method::pairing, allowance.memoryBytes, engine.operandBytes());
  if (allowance.method == Method::pairing) return means;

  for (Transform transform = engine.transform(); means.rooms.size() < mostRooms;) {
    Room& room = means.rooms.emplace_back(Room{transform});
    if (transform.length != 0) room.slowdown = static_cast<double>(transform.length) / engine.length();
    const auto entryBytes = static_cast<u64>(room.slowdown * static_cast<double>(engine.operandBytes()));
    room.capacity = capacityOf(Method::polynomial, allowance.memoryBytes, entryBytes);
    for (const Stride& stride : strides) {
      if (allowsReach(engine.exponent(), transform, stride.classes)) room.largestDegree = stride.classes;
    }
    const std::optional<u32> longer = backend.longerLength(engine.exponent(), transform);
    if (!longer || !allowance.mayLengthen) break;
    transform.length = *longer;
  }
  return means;
}

u64 stageTwoBytes(const Engine& engine, Method method, u64 entries) {
  return (entries + entriesBeside(method)) * allocatedBytes(engine.operandBytes());
}

}  // namespace gpuowl::pm1
