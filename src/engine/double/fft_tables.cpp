#include "engine/double/fft_tables.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/double/butterfly.h"

namespace gpuowl {

namespace {

// The frequency of each block of a stage: its digits reversed.
std::vector<u32> blockFrequencies(const Pass& pass, size_t stage) {
  std::vector<u32> frequencies{0};
  for (size_t earlier = 0; earlier < stage; ++earlier) {
    std::vector<u32> longer;
    for (const u32 frequency : frequencies) {
      for (u32 digit = 0; digit < pass.radices[earlier]; ++digit) {
        longer.push_back(frequency + digit * static_cast<u32>(frequencies.size()));
      }
    }
    frequencies = std::move(longer);
  }
  return frequencies;
}

// For each thread pair and side of the columns' last stage; see cl/number/double/layout.cl.
struct Mirroring {
  std::vector<u32> blocks;
  std::vector<u32> twists;

  explicit Mirroring(const Pass& columns) {
    const std::vector<u32> frequencies = blockFrequencies(columns, columns.radices.size() - 1);
    const auto count = static_cast<u32>(frequencies.size());
    std::vector<u32> blockOf(count);
    for (u32 block = 0; block < count; ++block) blockOf[frequencies[block]] = block;
    for (const u32 frequency : frequencies) {
      if (frequency >= count / 2) continue;
      const u32 mirrorTwist = frequency == 0 ? count / 2 : frequency;
      blocks.insert(blocks.end(), {blockOf[frequency], blockOf[count - mirrorTwist]});
      twists.insert(twists.end(), {frequency, mirrorTwist});
    }
  }

  // The frequency that findLine() gives a row.
  u32 frequencyOfRow(u32 row, u32 radix) const {
    const auto count = static_cast<u32>(twists.size());
    const u32 pair = row % (count / 2);
    const u32 digit = row / (count / 2);
    if (pair != 0 || digit <= radix / 2) return twists[size_t{2} * pair] + count * digit;
    return count / 2 + count * (digit - radix / 2 - 1);
  }
};

// Angles are counted in steps of 2 pi / points.
class TableBuilder {
 public:
  TableBuilder(const FftPlan& plan, std::vector<Pair>& values)
      : plan_(plan), points_(plan.points()), roots_(points_), mirroring_(plan.columns), values_(values) {}

  std::vector<Tables::OfStage> addStages(const Pass& pass) {
    const std::vector<Stage> stages = pass.stages();
    std::vector<Tables::OfStage> starts(stages.size());
    for (size_t index = 0; index < stages.size(); ++index) {
      const Stage& stage = stages[index];
      const std::vector<u32> twists = stage.mirrored ? mirroring_.twists : blockFrequencies(pass, index);
      if (stage.mirrored) starts[index].blocks = addPacked(mirroring_.blocks);
      starts[index].forward = start();
      for (const TwiddleTerm term : twiddleTerms(stage.radix)) {
        for (const u32 twist : twists)
          addTwiddle(term, stage.radix, points_ / stage.blocks / stage.radix * twist);
      }
      starts[index].inverse = start();
      // Mirrored blocks come back as negative frequencies, so the upper half of this digit is negative.
      bool negative = index + 1 < stages.size() && stages[index + 1].mirrored;
      for (const TwiddleTerm term : twiddleTerms(stage.radix)) {
        for (u32 low = 0; low < stage.stride; ++low) {
          const u32 twist = points_ / stage.stride / stage.radix * low;
          addTwiddle(term, stage.radix, negative ? points_ - twist : twist);
        }
        negative = false;
      }
    }
    return starts;
  }

  u32 addPairRoots() {
    const u32 first = start();
    for (const u32 frequency : blockFrequencies(plan_.rows, plan_.rows.radices.size() - 1)) {
      addRoot(u64{points_} / plan_.rows.length() * frequency);
    }
    return first;
  }

  u32 addMiddleTables() {
    const u32 first = start();
    for (u32 row = 0; row < plan_.storedRows() && plan_.middle > 1; ++row) {
      addTwistedStage(plan_.middle, frequencyOfRow(row) * plan_.rows.length(), 1);
    }
    return first;
  }

  u32 addRowTables() {
    const u32 first = start();
    const Stage stage = plan_.rows.stages().front();
    for (u32 group = 0; group < plan_.rowGroups(); ++group) {
      const u32 frequency = frequencyOfRow(group / plan_.middle) + group % plan_.middle * plan_.height();
      addTwistedStage(stage.radix, frequency * stage.stride, points_);
      for (u64 low = 0; low < stage.stride; ++low) addRoot(frequency * low);
      addRoot(frequency, -4);
    }
    return first;
  }

  u32 addWeights(const RootsOfTwo& rootsOfTwo, u32 exponent, bool inverse) {
    const u32 length = plan_.length();
    const u64 phaseStep = inverse ? exponent % length : length - exponent % length;
    const auto weightOf = [&](u32 word) {
      return rootsOfTwo.at(static_cast<u32>(word * phaseStep % length));
    };
    std::vector<double> weights;
    weights.reserve(plan_.height() + 2 * plan_.width());
    for (u32 row = 0; row < plan_.height(); ++row) weights.push_back(weightOf(2 * row * plan_.width()));
    for (u32 word = 0; word < 2 * plan_.width(); ++word) weights.push_back(weightOf(word));
    // Word 0's inverse weight of 1 would be halved to fit [1/2, 1).
    if (inverse) weights.front() = std::nextafter(1.0, 0.0);
    return addPacked(weights);
  }

 private:
  // Each part starts on a cache line of 128 bytes.
  u32 start() {
    const u32 first = divideUp(static_cast<u32>(values_.size()), 8) * 8;
    values_.resize(first);
    return first;
  }

  template <typename Number>
  u32 addPacked(const std::vector<Number>& numbers) {
    const u32 first = start();
    const size_t bytes = numbers.size() * sizeof(Number);
    values_.resize(first + divideUp(bytes, sizeof(Pair)));
    std::memcpy(static_cast<void*>(&values_[first]), numbers.data(), bytes);
    return first;
  }

  void addRoot(u64 step, double divisor = 1) {
    values_.push_back(roots_.cosineSine(points_ - step % points_, divisor));
  }

  void addTwiddle(TwiddleTerm term, u32 radix, u64 twist) {
    values_.push_back(roots_.cosineTangent(term.power * (twist + u64{points_} / radix * term.block)));
  }

  // The twiddles that apply a twist going forward, then its inverse powers for the way back.
  void addTwistedStage(u32 radix, u32 twist, double divisor) {
    for (const TwiddleTerm term : twiddleTerms(radix)) addTwiddle(term, radix, twist);
    for (u64 digit = 0; digit < radix; ++digit) values_.push_back(roots_.cosineSine(twist * digit, divisor));
  }

  u32 frequencyOfRow(u32 row) const { return mirroring_.frequencyOfRow(row, plan_.columns.radices.back()); }

  const FftPlan& plan_;
  u32 points_;
  UnitRoots roots_;
  Mirroring mirroring_;
  std::vector<Pair>& values_;
};

}  // namespace

Tables makeTables(const FftPlan& plan, u32 exponent) {
  Tables tables;
  TableBuilder builder(plan, tables.values);
  const RootsOfTwo rootsOfTwo(plan.length());
  tables.columnStages = builder.addStages(plan.columns);
  tables.rowStages = builder.addStages(plan.rows);
  tables.pairRoots = builder.addPairRoots();
  tables.weights = builder.addWeights(rootsOfTwo, exponent, false);
  tables.inverseWeights = builder.addWeights(rootsOfTwo, exponent, true);
  tables.middleTables = builder.addMiddleTables();
  tables.rowTables = builder.addRowTables();
  return tables;
}

}  // namespace gpuowl
