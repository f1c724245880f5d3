#include "engine/tree/tree_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "engine/plan/plan_text.h"
#include "engine/tree/primes.h"

namespace gpuowl {

namespace {

constexpr u32 slotBytes = 8;
constexpr u32 slotsAcrossBanks = 16;

bool isTreeRadix(u32 radix) { return std::has_single_bit(radix) && radix >= 2 && radix <= largestTreeStage; }

bool isLegalTreePass(const TreePass& pass) {
  return !pass.radices.empty() && pass.radices.size() <= 4 &&
         std::ranges::all_of(pass.radices, isTreeRadix) && pass.nodes() <= 4096 && pass.threads >= 2 &&
         pass.threads <= 1024 && pass.groupsPerUnit >= 1 && pass.groupsPerUnit <= 32;
}

}  // namespace

u32 TreePass::nodes() const { return std::reduce(radices.begin(), radices.end(), 1U, std::multiplies()); }

// The leaves' threads take 16 bytes at a time, so they must be an odd number of those apart.
u32 TreePlan::bunchPadding() const { return bunch * leaf % 4 == 0 ? 2 : 0; }

// In the stage before, a block's threads go on in the banks where the previous block's stopped.
u32 TreePlan::blockPadding() const {
  return (bunch * leaf - rows.radices.back() * (bunch * leaf + bunchPadding())) % slotsAcrossBanks;
}

u32 TreePlan::rowSlots() const {
  return segment() + rows.nodes() * bunchPadding() + rows.nodes() / rows.radices.back() * blockPadding();
}

Groups TreePlan::columnGroups() const {
  return {width() / tile, columns.threads, columns.groupsPerUnit,
          treeChannels * rowCount() * tile * slotBytes};
}

Groups TreePlan::rowGroups() const {
  return {rowCount() * middle * treeChannels, rows.threads, rows.groupsPerUnit, rowSlots() * slotBytes};
}

Plan TreePlan::outline() const {
  const u32 middleThreads = std::gcd(segment(), 128U);
  const double levels = std::log2(leafCount());
  // For a word and a prime: 2.5 in each level each way, but for the spine; the leaf; four weights; the carry.
  const double integerProducts = treePrimes * (5 * (levels - 1.8) + 2 * leaf + 16 + 17) + 10;
  return {
      .text = "",
      .transform = {NumberType::integer, length()},
      .launches = launches,
      .height = 2 * rowCount(),
      .columns = columnGroups(),
      .rows = rowGroups(),
      .middle = {middle == 1 ? 0 : rowCount() * treeChannels * (segment() / middleThreads), middleThreads},
      .dataBytes = u64{treeChannels} * slotBytes * (length() / 2),
      .integerProducts = integerProducts * length()};
}

bool TreePlan::isLegal() const {
  if (launches == Launches::resident) return false;
  if (!isLegalTreePass(columns) || !isLegalTreePass(rows) || (middle != 1 && !isTreeRadix(middle)))
    return false;
  if ((bunch != 2 && bunch != 4) || leaf < 4 || leaf > longestLeaf) return false;
  if (u64{2} * columns.nodes() * middle * rows.nodes() * bunch > mostLeaves ||
      leafCount() > mostLeavesOf(length()))
    return false;
  if ((tile != 2 && tile != 4 && tile != 8) || rowCount() * tile < 2 * slotsAcrossBanks) return false;
  if (panel == 0 || panel % tile != 0 || width() % tile != 0) return false;
  return panel == width() || segment() / rows.radices.front() % panel == 0;
}

std::string TreePlan::text() const {
  return fmt::format(
      "{} columns {} tile {} threads {}x{} ahead {}, middle {}, rows {} leaves {}x{} threads {}x{} ahead {}, "
      "panel {}, {}",
      nameOf(NumberType::integer), fmt::join(columns.radices, "."), tile, columns.threads,
      columns.groupsPerUnit, columns.prefetch, middle, fmt::join(rows.radices, "."), bunch, leaf,
      rows.threads, rows.groupsPerUnit, rows.prefetch, panel, nameOf(launches));
}

std::optional<TreePlan> TreePlan::parse(std::string_view text) {
  TreePlan plan;
  PlanText input(text);
  input.word();
  plan.columns.radices = input.radices();
  plan.tile = input.number();
  input.groups(plan.columns);
  plan.middle = input.number();
  plan.rows.radices = input.radices();
  plan.bunch = input.number();
  plan.leaf = input.number();
  input.groups(plan.rows);
  plan.panel = input.number();
  plan.launches = launchesNamed(input.word());
  if (!plan.isLegal() || plan.text() != text) return std::nullopt;
  return plan;
}

}  // namespace gpuowl
