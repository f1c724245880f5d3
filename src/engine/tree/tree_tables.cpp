#include "engine/tree/tree_tables.h"

#include <bit>
#include <cmath>

#include "engine/roots.h"
#include "engine/tree/primes.h"

namespace gpuowl {

namespace {

// Each node's angle, in steps of pi / leaves: its twiddle is e^(i angle), or twice the real part of that. A
// first child has half its parent's, and a second child a right angle more. The spine has a right angle,
// which is the modulus of its second child.
std::vector<u32> nodeAngles(u32 leaves) {
  std::vector<u32> angles(leaves, leaves / 2);
  for (u32 node = 2; node < leaves; ++node) {
    if (std::has_single_bit(node)) continue;
    angles[node] = angles[node / 2] / 2 + (node % 2 == 1 && !std::has_single_bit(node / 2) ? leaves / 2 : 0);
  }
  return angles;
}

class TreeTableBuilder {
 public:
  TreeTableBuilder(const TreePlan& plan, u32 exponent, std::vector<u8>& bytes)
      : plan_(plan),
        exponent_(exponent),
        primes_(TreePrime::suiting(plan.length())),
        angles_(nodeAngles(plan.leafCount())),
        rootsOfTwo_(plan.length()),
        bytes_(bytes) {}

  u32 addModularTwiddles() {
    const u32 first = start();
    for (const TreePrime& prime : primes_) {
      const std::vector<u32> traces = prime.traces(2 * plan_.leafCount());
      for (const u32 angle : angles_) addWithQuotient(traces[angle], prime);
    }
    return first;
  }

  u32 addApproximateTwiddles() {
    const u32 first = start();
    const UnitRoots roots(2 * plan_.leafCount());
    for (const u32 parity : {1, 0}) {
      for (u32 node = parity; node < angles_.size(); node += 2) {
        // The spine's is never used. The tangent makes up for the cosine's rounding.
        const Pair root =
            std::has_single_bit(node) || node == 0 ? Pair{1, 0} : roots.cosineSine(angles_[node]);
        const double cosine = static_cast<float>(root.x);
        addReal(cosine);
        addReal(root.y / cosine);
      }
    }
    return first;
  }

  // The columns' inverse weights also undo the words' doubling, which the product has twice, and the factor
  // of 2 of each level.
  u32 addWeights(bool inverse) {
    const u32 first = start();
    const u32 gain = 4 * plan_.leafCount();
    double range = 1;
    for (const TreePrime& prime : primes_) {
      range *= prime.value();
      // The leaves leave a factor of -2^-32, and the remainder theorem needs a division by the other prime.
      u32 scale = prime.product(prime.value() - prime.power(2, 32), prime.inverse(gain));
      for (const TreePrime& other : primes_) {
        if (&other != &prime) scale = prime.product(scale, prime.inverse(other.value()));
      }
      const u32 root = inverse ? prime.inverse(prime.rootOfTwo()) : prime.rootOfTwo();
      forEachPhase([&](u32 phase, bool ofColumn) {
        addWithQuotient(prime.product(prime.power(root, phase), inverse && ofColumn ? scale : 1), prime);
      });
    }
    constexpr double unit = 64;  // see toReal()
    forEachPhase([&](u32 phase, bool ofColumn) {
      if (!inverse) return addReal(rootsOfTwo_.at(phase));
      const double reciprocal = phase == 0 ? 1 : rootsOfTwo_.at(plan_.length() - phase) / 2;
      addReal(ofColumn ? reciprocal * (unit * unit / gain) / range : reciprocal);
    });
    return first;
  }

 private:
  // The rows in the order of the tasks that carry, then the columns.
  template <typename Action>
  void forEachPhase(Action action) const {
    const u64 length = plan_.length();
    const u32 quarter = plan_.rowCount() / 2;
    const auto phaseOf = [&](u64 word) {
      return static_cast<u32>(word * (length - exponent_ % length) % length);
    };
    for (u32 index = 0; index < 4 * quarter; ++index)
      action(phaseOf((index / 4 + index % 4 * quarter) * plan_.width()), false);
    for (u32 column = 0; column < plan_.width(); ++column) action(phaseOf(column), true);
  }

  // Each part starts on a cache line of 128 bytes.
  u32 start() {
    bytes_.resize(divideUp(bytes_.size(), 128) * 128);
    return static_cast<u32>(bytes_.size() / 16);
  }

  template <typename Number>
  void add(Number number) {
    const auto raw = std::bit_cast<std::array<u8, sizeof number>>(number);
    bytes_.insert(bytes_.end(), raw.begin(), raw.end());
  }

  void addReal(double value) { add(static_cast<float>(value)); }

  void addWithQuotient(u32 residue, const TreePrime& prime) {
    const u64 modulus = prime.value();
    add(std::array{residue > modulus / 2 ? residue - prime.value() : residue,
                   static_cast<u32>(((u64{residue} << 32) + modulus / 2) / modulus)});
  }

  const TreePlan& plan_;
  u32 exponent_;
  std::array<TreePrime, 2> primes_;
  std::vector<u32> angles_;
  RootsOfTwo rootsOfTwo_;
  std::vector<u8>& bytes_;
};

}  // namespace

TreeTables makeTreeTables(const TreePlan& plan, u32 exponent) {
  TreeTables tables;
  TreeTableBuilder builder(plan, exponent, tables.bytes);
  tables.modularTwiddles = builder.addModularTwiddles();
  tables.approximateTwiddles = builder.addApproximateTwiddles();
  tables.weights = builder.addWeights(false);
  tables.inverseWeights = builder.addWeights(true);
  tables.bytes.resize(divideUp(tables.bytes.size(), 16) * 16);
  return tables;
}

}  // namespace gpuowl
