// The primes aD+r and bD-r share a term if a-b = 2s for a shift s in the table: m = a-s and u = |sD+r|. So
// each class r is a bipartite graph, and a largest matching gives the fewest terms.
#include "jobs/pm1/pairing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "base/primes.h"

namespace gpuowl::pm1 {

namespace {

// No two pairs of these have the same difference, so that no two primes have two partners in common.
constexpr std::array<i32, 20> shifts{0,  -1,  2,    -5,  8,   -15,  20,   -31, -42, 48,
                                     67, -76, -100, 121, 153, -170, -192, 227, 256, -280};

// Keeps a plan to a few megabytes. Its ends cost under 1% of the partners.
constexpr u32 segmentLength = 1 << 23;

constexpr u32 none = std::numeric_limits<u32>::max();

// A largest matching, by searching breadth first for augmenting paths. Left vertex a has the edges to those
// a-2s that are right vertices.
class Matching {
 public:
  Matching(std::span<const u32> left, std::span<const u32> right, std::span<const i32> classShifts, u32 first,
           u32 count)
      : shifts_(classShifts), first_(first), vertices_(count) {
    for (const u32 vertex : right) at(vertex).isRight = true;
    for (const u32 vertex : left) augment(vertex);
  }

  u32 rightOf(u32 left) { return at(left).right; }
  u32 leftOf(u32 right) { return at(right).left; }

 private:
  struct Vertex {
    bool isRight = false;
    u32 right = none;        // the partner of the left vertex of this number
    u32 left = none;         // the partner of the right vertex
    u32 reachedFrom = none;  // of the right vertex
  };

  Vertex& at(u32 vertex) { return vertices_[vertex - first_]; }

  // The marks of a failed search stay: no later path can lead through what it reached.
  void augment(u32 start) {
    queue_.assign(1, start);
    for (size_t index = 0; index < queue_.size(); ++index) {
      for (const i32 shift : shifts_) {
        const u32 right = queue_[index] - 2 * shift;
        if (right - first_ >= vertices_.size()) continue;
        Vertex& vertex = at(right);
        if (!vertex.isRight || vertex.reachedFrom != none) continue;
        vertex.reachedFrom = queue_[index];
        if (vertex.left == none) return flipPathTo(right);
        queue_.push_back(vertex.left);
      }
    }
  }

  void flipPathTo(u32 end) {
    std::vector<u32> reached{end};
    for (const u32 left : std::span(queue_).subspan(1)) reached.push_back(at(left).right);
    for (u32 right = end; right != none;) {
      const u32 left = at(right).reachedFrom;
      at(right).left = left;
      right = std::exchange(at(left).right, right);
    }
    for (const u32 right : reached) at(right).reachedFrom = none;
  }

  std::span<const i32> shifts_;
  u32 first_;
  std::vector<Vertex> vertices_;
  std::vector<u32> queue_;
};

// A fit to plans, for `choices` possible partners that are each prime with the chance `density`.
double unpairedShare(double choices, double density) {
  return std::pow(1 - std::min(density, 0.9), 0.74 * choices + 0.26);
}

}  // namespace

double stageTwoCost(u32 low, u32 high, PairingShape shape, StageTwoCosts costs) {
  if (high <= low) return 0;
  const auto primesUpTo = [](double number) { return number / std::max(std::log(number) - 1.07, 1.0); };
  const double primes = primesUpTo(high) - primesUpTo(low);
  const double steps = static_cast<double>(high - low) / shape.stride;
  const double classes = std::ranges::find(strides, shape.stride, &Stride::length)->classes;
  const double rounds = shape.entries / classes;

  // A shift gives no partner to the primes that are nearer than that to an end of their segment.
  const double stepsInSegment = std::min<double>(steps, static_cast<double>(segmentLength) / shape.stride);
  double choices = 0;
  for (size_t round = 0; static_cast<double>(round) < rounds; ++round) {
    choices += std::min(rounds - static_cast<double>(round), 1.0) *
               std::max(1 - 2 * std::abs(shifts.at(round)) / stepsInSegment, 0.0);
  }
  const double terms = primes * (1 + unpairedShare(choices, primes / (2 * classes * steps))) / 2;

  // Each round of the table is a walk in steps of 6, begun by three direct powers. Two checks read it all.
  constexpr double walkStart = 200;
  const double table = std::ceil(rounds) * (walkStart + shape.stride / 6.0 * costs.giantStep) +
                       2 * (walkStart + shape.entries * costs.product);
  return terms * costs.product + steps * costs.giantStep + table;
}

PairingShape chooseShape(u32 low, u32 high, u64 capacity) {
  PairingShape best;
  double leastCost = std::numeric_limits<double>::infinity();
  for (const Stride& stride : strides) {
    if (stride.classes > capacity || stride.largestPrime > low) continue;
    for (u64 rounds = 1; rounds <= shifts.size(); ++rounds) {
      const PairingShape shape{stride.length, static_cast<u32>(std::min(rounds * stride.classes, capacity))};
      // Memory is taken only while a thousand more entries gain 1%.
      const double cost = stageTwoCost(low, high, shape, {}) * (1 + 1e-5 * shape.entries);
      if (cost >= leastCost) continue;
      best = shape;
      leastCost = cost;
    }
  }
  return best;
}

Pairing::Pairing(PairingShape shape) : stride_(shape.stride) {
  const auto stride = static_cast<i32>(stride_);
  for (i32 rest = -stride / 2; rest < stride / 2; ++rest) {
    if ((rest + stride) % 6 == 1 && std::gcd(rest, stride) == 1) classes_.push_back(rest);
  }
  for (size_t entry = 0; entry < shape.entries; ++entry) {
    offsets_.push_back(
        std::abs(shifts.at(entry / classes_.size()) * stride + classes_[entry % classes_.size()]));
  }
}

Segment Pairing::plan(u32 low, u32 high) const {
  const u32 lastStep = nearestStep(low, stride_) + segmentLength / stride_;
  Segment segment{low, std::min(high, lastStep * stride_ + stride_ / 2 - 1), {}};

  // For each class, the steps whose prime lies r above them, and those whose prime lies r below.
  std::vector<std::vector<u32>> stepsByRest(stride_);
  for (const u32 prime : primesBetween(low, segment.high))
    stepsByRest[prime % stride_].push_back(nearestStep(prime, stride_));
  for (u32 index = 0; index < classes_.size(); ++index) {
    pairClass(index, std::move(stepsByRest[(stride_ + classes_[index]) % stride_]),
              std::move(stepsByRest[(stride_ - classes_[index]) % stride_]), segment.terms);
  }
  std::ranges::sort(segment.terms);
  return segment;
}

void Pairing::pairClass(u32 index, std::vector<u32> above, std::vector<u32> below,
                        std::vector<Term>& terms) const {
  u32 first = none;
  u32 last = 0;
  for (const std::vector<u32>* steps : {&above, &below}) {
    if (steps->empty()) continue;
    first = std::min(first, steps->front());
    last = std::max(last, steps->back());
  }
  if (first == none) return;

  const auto classCount = static_cast<u32>(classes_.size());
  const auto classShifts = std::span(shifts).first(divideUp(offsets_.size() - index, classCount));
  Matching matching(above, below, classShifts, first, last - first + 1);
  for (const u32 step : above) {
    const u32 partner = matching.rightOf(step);
    const i32 shift = partner == none ? 0 : static_cast<i32>(step - partner) / 2;
    const auto round = static_cast<u32>(std::ranges::find(shifts, shift) - shifts.begin());
    terms.push_back({step - shift, round * classCount + index});
  }
  for (const u32 step : below) {
    if (matching.leftOf(step) == none) terms.push_back({step, index});
  }
}

}  // namespace gpuowl::pm1
