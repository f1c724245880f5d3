#include "engine/tree/tree_system.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/preamble.h"
#include "engine/tree/primes.h"
#include "engine/tree/tree_planner.h"
#include "engine/tree/tree_tables.h"

namespace gpuowl {

namespace {

Plan planOfTree(const TreePlan& details) {
  Plan plan = details.outline();
  plan.text = details.text();
  return plan;
}

// The lists NAME_STAGES and NAME_STAGES_BACK, for a line of `points` that starts as `blocks` nodes.
void defineStages(Preamble& preamble, const std::string& name, const TreePass& pass, u32 blocks, u32 points) {
  constexpr int mostRepeats = 3;
  std::string down;
  std::string back;
  for (auto radix = pass.radices.begin(); radix != pass.radices.end();) {
    const auto next = std::find_if(radix, std::ranges::next(radix, mostRepeats, pass.radices.end()),
                                   [&](u32 other) { return other != *radix; });
    const std::string stages = fmt::format(" X({}, {}, {}, {}, ", std::countr_zero(*radix), blocks,
                                           points / blocks / *radix, next - radix);
    down += stages + "FORWARD)";
    back.insert(0, stages + "INVERSE)");
    for (; radix != next; ++radix) blocks *= *radix;
  }
  preamble.define(name + "_STAGES(X)", down)
      .define(name + "_STAGES_BACK(X)", back)
      .define(name + "_LAST_LEVELS", std::countr_zero(pass.radices.back()))
      .define(name + "_PREFETCH", pass.prefetch);
}

// With a signed lower half, as addLongProduct() takes it.
u64 inSignedHalves(u64 number) { return number + (number >> 31 & 1 ? u64{1} << 32 : 0); }

}  // namespace

std::span<const u32> TreeSystem::lengths() const {
  static const std::vector<u32> all = [] {
    std::vector<u32> result;
    for (u32 octave = 512; octave <= 32 << 20; octave *= 2) {
      // The odd factor is a leaf's. Short lengths are bound by latency, so finer steps would gain nothing
      // there.
      for (const auto& [eighths, from] :
           {std::pair{8U, 0U}, {9U, 1U << 20}, {10U, 128U << 10}, {12U, 16U << 10}, {14U, 128U << 10}}) {
        const u32 length = octave / 8 * eighths;
        if (octave >= from && length / 2 <= mostLeaves * longestLeaf) result.push_back(length);
      }
    }
    return result;
  }();
  return all;
}

// Fitted to what tools/measure_limits prints.
double TreeSystem::mostBitsPerWord(u32 length) const {
  // With more, a doubled word could outgrow toReal().
  constexpr double mostBits = 34.6;
  const auto [first, second] = TreePrime::suiting(length);
  const double exactBits = std::log2(first.value()) + std::log2(second.value());
  return std::min(exactBits / 2 + 4.02 - 0.288 * (std::log2(length) - 22), mostBits);
}

std::vector<Plan> TreeSystem::candidates(u32 length, const Limits& limits, size_t count) const {
  std::vector<Plan> plans;
  std::ranges::transform(treeCandidates(length, limits, count), std::back_inserter(plans), planOfTree);
  return plans;
}

std::optional<Plan> TreeSystem::parse(std::string_view text) const {
  const std::optional<TreePlan> details = TreePlan::parse(text);
  return details ? std::optional(planOfTree(*details)) : std::nullopt;
}

Recipe TreeSystem::recipe(const Plan& outline, u32 exponent) const {
  const TreePlan plan = TreePlan::parse(outline.text).value();
  const auto [first, second] = TreePrime::suiting(plan.length());
  TreeTables tables = makeTreeTables(plan, exponent);
  Recipe recipe;
  Preamble preamble(recipe.preamble);
  defineStages(preamble, "COLUMN", plan.columns, 2, plan.rowCount());
  defineStages(preamble, "ROW", plan.rows, 1, plan.segment());
  preamble.define("FIRST_PRIME", first.value())
      .define("SECOND_PRIME", second.value())
      .define("PANEL", plan.panel)
      .define("MIDDLE", plan.middle)
      .define("MIDDLE_LEVELS", std::countr_zero(plan.middle))
      .define("LEAF", plan.leaf)
      .define("LEAF_LEVELS", std::countr_zero(plan.bunch))
      .define("BUNCH_PADDING", plan.bunchPadding())
      .define("BLOCK_PADDING", plan.blockPadding())
      .define("ROW_SLOTS", plan.rowSlots())
      .define("COLUMN_SLOTS", plan.columnGroups().localBytes / 8)
      .define("MODULAR_TWIDDLES", tables.modularTwiddles)
      .define("APPROXIMATE_TWIDDLES", tables.approximateTwiddles)
      .define("WEIGHTS", tables.weights)
      .define("INVERSE_WEIGHTS", tables.inverseWeights);
  for (const char* name : {"layout", "modular", "stages", "leaf_sums", "approximate", "stages", "leaf_sums",
                           "rows", "words", "columns", "convolution"})
    recipe.files.push_back(fmt::format("cl/number/tree/{}.cl", name));
  recipe.tables = std::move(tables.bytes);
  const u64 unit = u64{first.value()} * second.value();
  const u32 largeSize = exponent / plan.length() + 1;
  recipe.forSplitting = {inSignedHalves(unit % (u64{1} << largeSize)), inSignedHalves(unit >> largeSize)};
  return recipe;
}

}  // namespace gpuowl
