#include "engine/tree/tree_planner.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

namespace gpuowl {

namespace {

constexpr u32 mostStageLevels = 4;
constexpr u32 longestTreeLine = 8192;      // points
constexpr u64 mostCachedBytes = 12 << 20;  // as measured on an H100
constexpr size_t treePassesKept = 3;

// The ways to do that many levels in the fewest stages, or in one more.
std::vector<std::vector<u32>> stageLists(u32 levels) {
  std::vector<std::vector<u32>> lists;
  const u32 fewest = divideUp(levels, mostStageLevels);
  for (const u32 stages : {fewest, fewest + 1}) {
    if (stages == 0 || stages > levels || (stages > fewest && levels < 2 * stages)) continue;
    std::vector<u32> radices(stages, 1U << levels / stages);
    std::fill_n(radices.rbegin(), levels % stages, 2U << levels / stages);
    do lists.push_back(radices);
    while (std::ranges::next_permutation(radices).found);
  }
  return lists;
}

// One stage of a group, for the model.
struct TreeStage {
  u32 tasks;
  double instructions;  // of a task
  u32 registers;
};

// A level takes about 6 instructions a point each way, and moving a point in and out costs about 16.
TreeStage levelStage(u32 points, u32 radix) {
  return {points / radix, radix * (12.0 * std::countr_zero(radix) + 16) + 60, 4 * radix + 24};
}

std::vector<TreeStage> columnStages(const TreePlan& plan) {
  std::vector<TreeStage> stages{{plan.rowCount() / 2, 4 * (130.0 * plan.tile + 40), 96}};
  for (const u32 radix : plan.columns.radices)
    stages.push_back(levelStage(treeChannels * plan.rowCount() * plan.tile, radix));
  return stages;
}

std::vector<TreeStage> rowStages(const TreePlan& plan) {
  const u32 points = plan.bunch * plan.leaf;
  TreeStage leaves = levelStage(plan.segment(), points);
  leaves.instructions = points * (12.0 * std::countr_zero(plan.bunch) + 4.0 * plan.leaf + 30) + 60;
  leaves.registers = 2 * points + 40;
  std::vector<TreeStage> stages{leaves};
  for (const u32 radix : plan.rows.radices) stages.push_back(levelStage(plan.segment(), radix));
  return stages;
}

// Clock cycles of a pass. Threads that a stage leaves idle cost nothing but the latency that they would hide.
double treePassCycles(const std::vector<TreeStage>& stages, const Groups& groups, const Limits& limits) {
  double instructions = 0;
  double path = 1500;
  for (const TreeStage& stage : stages) {
    instructions += divideUp(stage.tasks, 32) * stage.instructions;
    path += divideUp(stage.tasks, groups.threads) * stage.instructions * 2.2 + 300;
  }
  const auto wave = [&](u32 together) {
    return together == 0 ? 0 : std::hypot(together * instructions / 2.4, path);
  };
  const u32 perUnit = divideUp(groups.count, limits.computeUnits);
  const u32 wholeWaves = perUnit / groups.perUnit;
  return wholeWaves * wave(groups.perUnit) + wave(perUnit % groups.perUnit);
}

struct RatedTreePass {
  double cycles;
  TreePass pass;
};

// The best few ways to do one of the plan's passes, each with as many groups to a unit as it has room for.
std::vector<RatedTreePass> bestTreePasses(TreePlan plan, TreePass TreePlan::*which, u32 nodes,
                                          const Limits& limits) {
  const bool columns = which == &TreePlan::columns;
  const auto groups = [&] { return columns ? plan.columnGroups() : plan.rowGroups(); };
  TreePass& pass = plan.*which;
  std::vector<RatedTreePass> rated;
  for (const std::vector<u32>& radices : stageLists(std::countr_zero(nodes))) {
    pass.radices = radices;
    const std::vector<TreeStage> stages = columns ? columnStages(plan) : rowStages(plan);
    const u32 registers = std::ranges::max(stages, {}, &TreeStage::registers).registers;
    for (const u32 threads : {32, 64, 96, 128, 160, 192, 224, 256, 384, 512}) {
      pass.threads = threads;
      // Each round of the carries is compiled, and holds four of them while it waits.
      if (columns && stages.front().tasks > 4 * threads) continue;
      pass.groupsPerUnit = std::min(divideUp(groups().count, limits.computeUnits), 16U);
      while (pass.groupsPerUnit > 0 && (groups().registerLimit() < registers || !limits.allow(groups())))
        --pass.groupsPerUnit;
      if (pass.groupsPerUnit > 0) rated.push_back({treePassCycles(stages, groups(), limits), pass});
    }
  }
  std::ranges::stable_sort(rated, {}, &RatedTreePass::cycles);
  rated.resize(std::min(rated.size(), treePassesKept));
  return rated;
}

// Narrow tiles of data that outgrows the last cache gain from narrow panels, and from fetching ahead.
TreePlan withTreeLayout(TreePlan plan, const Limits& limits) {
  const u32 panel = std::gcd(plan.segment() / plan.rows.radices.front(), 16U);
  const bool panelled = plan.outline().dataBytes > mostCachedBytes && plan.tile < 8 && panel >= 8;
  plan.panel = panelled ? panel : plan.width();
  plan.columns.prefetch = panelled ? limits.computeUnits * plan.columns.groupsPerUnit * 3 / 4 : 0;
  return plan;
}

// Adds the plans for a matrix of that shape.
void addTreePlans(std::multimap<double, TreePlan>& plans, TreePlan plan, u32 columnNodes, u32 rowNodes,
                  const Limits& limits) {
  plan.columns.radices = {columnNodes};
  plan.rows.radices = {rowNodes};
  const double points = plan.length() / 2.0;
  const double middle = plan.middle == 1 ? 0 : 2 * (4500 + 4 * points / limits.computeUnits);
  const std::vector<RatedTreePass> rows = bestTreePasses(plan, &TreePlan::rows, rowNodes, limits);
  for (const u32 tile : {2, 4, 8}) {
    if (rows.empty()) break;
    plan.tile = tile;
    // Narrow tiles use only a part of each line of the cache.
    const double memory = (tile == 2 ? 5 : tile == 4 ? 1.2 : 0) * points / limits.computeUnits;
    for (const RatedTreePass& columns : bestTreePasses(plan, &TreePlan::columns, columnNodes, limits)) {
      for (const RatedTreePass& row : rows) {
        plan.columns = columns.pass;
        plan.rows = row.pass;
        const TreePlan whole = withTreeLayout(plan, limits);
        if (whole.isLegal()) plans.emplace(columns.cycles + row.cycles + middle + memory, whole);
      }
    }
  }
}

}  // namespace

std::vector<TreePlan> treeCandidates(u32 length, const Limits& limits, size_t count) {
  std::multimap<double, TreePlan> plans;
  TreePlan plan;
  plan.launches = std::min(limits.launches, Launches::fused);
  // A third pass is never faster than two.
  for (const auto& [least, most] : {std::pair{1U, 1U}, {2U, largestTreeStage}}) {
    for (plan.middle = least; plan.middle <= most; plan.middle *= 2) {
      for (plan.leaf = 4; plan.leaf <= longestLeaf; ++plan.leaf) {
        if (length % plan.leaf != 0 || !std::has_single_bit(length / plan.leaf)) continue;
        for (const u32 bunch : {2, 4}) {
          plan.bunch = bunch;
          const u32 nodes = length / (4 * plan.middle * bunch * plan.leaf);
          for (u32 rowNodes = 2; rowNodes < nodes && rowNodes * bunch * plan.leaf <= 2 * longestTreeLine;
               rowNodes *= 2) {
            if (nodes / rowNodes < longestTreeLine / 2)
              addTreePlans(plans, plan, nodes / rowNodes, rowNodes, limits);
          }
        }
      }
    }
    if (!plans.empty()) break;
  }
  std::vector<TreePlan> best;
  for (auto next = plans.begin(); next != plans.end() && best.size() < count; ++next)
    best.push_back(next->second);
  return best;
}

}  // namespace gpuowl
