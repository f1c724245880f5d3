#include "engine/double/fft_planner.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "engine/double/butterfly.h"

namespace gpuowl {

namespace {

constexpr u32 longestLine = 7168;  // two of which fill an H100's local memory
constexpr u32 mostThreadPoints = 32;
constexpr u32 mostCachedPoints = 3 << 19;   // 24 MB, as measured on an H100
constexpr u32 scarceLocalBytes = 64 << 10;  // up to which exchanging by halves is worth trying
constexpr size_t passesKeptPerShape = 3;

// Beside the butterflies: weights and carries in the columns, twists and the product in the rows.
double pointOperations(const Pass& pass) {
  return pass.kind == Pass::Kind::columns ? 20 + 6.0 / pass.lines : 23;
}

// Both ways, for one task. A column pass starts and ends untwisted; a row pass only starts its way back so.
double taskOperations(const Pass& pass, const Stage& stage) {
  const bool plainOnce = stage.stride == 1 || (stage.blocks == 1 && pass.kind == Pass::Kind::columns);
  return stage.heldLines * (operationCount(stage.radix, true) + operationCount(stage.radix, !plainOnce));
}

// The rounds whose points a thread holds at once. Most stages take them in turn; see
// cl/number/double/line.cl.
u32 heldRounds(const Pass& pass, const Stage& stage, bool halves) {
  const u32 rounds = divideUp(stage.tasks, pass.threads);
  const bool columns = pass.kind == Pass::Kind::columns;
  if (halves || (columns && (stage.blocks == 1 || stage.stride == 1))) return rounds;
  return stage.blocks == 1 ? std::min(rounds, pass.roundsAhead()) : 1;
}

u32 registersNeeded(const Pass& pass, bool halves) {
  u32 most = 0;
  for (const Stage& stage : pass.stages()) {
    const u32 linePoints = heldRounds(pass, stage, halves) * stage.radix;
    u32 others = 2 * static_cast<u32>(twiddleTerms(stage.radix).size()) + 32;
    // While the runs wait for their carries, the weights are there too.
    if (pass.kind == Pass::Kind::columns && stage.blocks == 1)
      others = std::max(others, 2 * linePoints + 2 * stage.radix + 4 * pass.lines + 16);
    most = std::max(most, 4 * linePoints * stage.heldLines + others);
  }
  return most;
}

bool fitsRegisters(const FftPlan& plan) {
  return registersNeeded(plan.columns, plan.halves) <= plan.columns.groups(0, plan.halves).registerLimit() &&
         registersNeeded(plan.rows, plan.halves) <= plan.rows.groups(0, plan.halves).registerLimit();
}

// Clock cycles of a pass over `groups` groups, with weights fitted to an H100.
double estimatedCycles(const Pass& pass, u32 groups, bool halves, const Limits& limits) {
  const std::vector<Stage> stages = pass.stages();
  const double points = pass.lines * pass.length();
  const bool columns = pass.kind == Pass::Kind::columns;
  double operations = points * pointOperations(pass);
  double threadOperations = pass.pointsPerThread() * pointOperations(pass);
  double loads = 0;
  for (const Stage& stage : stages) {
    operations += divideUp(stage.tasks, 32) * 32 * taskOperations(pass, stage);
    threadOperations += divideUp(stage.tasks, pass.threads) * taskOperations(pass, stage);
    loads += static_cast<double>(stage.tasks * twiddleTerms(stage.radix).size());
  }
  const auto exchanges = static_cast<double>(stages.size() - 1);
  const double conflicts = pass.padEvery() % (columns ? 8 : 4) == 0 ? 1 : 1.3;
  const double memory = columns ? 0.8 + 0.6 / pass.lines : 0.8;
  const double groupCycles = operations / 64 + points * (0.3 * exchanges * conflicts + memory) + 0.1 * loads;
  const double latency = 1200 + exchanges * (halves ? 500 : 250) + threadOperations;
  const u32 perUnit = divideUp(groups, limits.computeUnits);
  // Few groups overlap their phases badly, and few warps hide no latency.
  const u32 together = std::min(perUnit, pass.groupsPerUnit);
  const double busyThreads = together * points / pass.pointsPerThread();
  const double crowding = 0.7 + 0.2 / together + (perUnit > together ? 40 / busyThreads : 0.1);
  return perUnit * groupCycles * crowding + divideUp(perUnit, pass.groupsPerUnit) * latency;
}

// Every ordered way to write `length` as two to four radices.
void listRadices(u32 length, std::vector<u32>& chosen, std::vector<std::vector<u32>>& lists) {
  if (length == 1 && chosen.size() >= 2) lists.push_back(chosen);
  for (u32 radix = 2; radix <= largestRadix && chosen.size() < 4; ++radix) {
    if (length % radix != 0 || !isRadix(radix)) continue;
    chosen.push_back(radix);
    listRadices(length / radix, chosen, lists);
    chosen.pop_back();
  }
}

struct RatedPass {
  double cycles;
  Pass pass;
};

// The best few passes of one shape, each with as many groups to a unit as it has room and work for.
std::vector<RatedPass> bestPasses(Pass pass, u32 length, u32 groups, bool halves, const Limits& limits) {
  std::vector<RatedPass> rated;
  if (length * pass.lines > std::min(2 * longestLine, limits.localPerGroup / (halves ? 8 : 16))) return rated;
  std::vector<std::vector<u32>> lists;
  std::vector<u32> chosen;
  listRadices(length, chosen, lists);
  for (std::vector<u32>& radices : lists) {
    const bool columns = pass.kind == Pass::Kind::columns;
    if ((columns ? radices.end()[-2] : length / radices.front()) % 2 != 0) continue;
    if ((columns ? radices.front() : radices.back()) * pass.lines > mostThreadPoints) continue;
    pass.radices = std::move(radices);
    std::set<u32> threadCounts;
    for (const Stage& stage : pass.stages()) {
      for (const u32 rounds : {1, 2}) threadCounts.insert(divideUp(stage.tasks, 32 * rounds) * 32);
    }
    for (const u32 threads : threadCounts) {
      pass.threads = threads;
      // Only the longest rows are worth more, since every round is compiled.
      if (pass.pointsPerThread() > mostThreadPoints * (columns || length <= 4096 ? 1 : 2)) continue;
      const u32 registers = registersNeeded(pass, halves);
      pass.groupsPerUnit = std::min(divideUp(groups, limits.computeUnits), 16U);
      while (pass.groupsPerUnit > 0 && (pass.groups(groups, halves).registerLimit() < registers ||
                                        !limits.allow(pass.groups(groups, halves)))) {
        --pass.groupsPerUnit;
      }
      if (pass.groupsPerUnit > 0) rated.push_back({estimatedCycles(pass, groups, halves, limits), pass});
    }
  }
  std::ranges::stable_sort(rated, {}, &RatedPass::cycles);
  rated.resize(std::min(rated.size(), passesKeptPerShape));
  return rated;
}

// Both passes with the same groups, as one kernel needs them.
FftPlan asResident(FftPlan plan) {
  plan.launches = Launches::resident;
  plan.rows.threads = plan.columns.threads = std::max(plan.rows.threads, plan.columns.threads);
  plan.rows.groupsPerUnit = plan.columns.groupsPerUnit =
      std::min(plan.rows.groupsPerUnit, plan.columns.groupsPerUnit);
  return plan;
}

double estimatedCycles(const FftPlan& plan, const Limits& limits) {
  const bool resident = plan.launches == Launches::resident;
  const double launch = resident ? 600 : 4500;
  // Launches hand out the groups as units fall free, which beats the resident kernel's fixed shares the more,
  // the more of them there are.
  const u32 shares =
      divideUp(std::max(plan.tiles(), plan.rowGroups()), plan.outline().residentGroups(limits.computeUnits));
  const double imbalance = resident ? 1 + 0.025 * (shares - 1) : 1;
  const double middle = plan.middle == 1 ? 0 : 2 * (launch + 2.5 * plan.points() / limits.computeUnits);
  return imbalance * (estimatedCycles(plan.columns, plan.tiles(), plan.halves, limits) +
                      estimatedCycles(plan.rows, plan.rowGroups(), plan.halves, limits)) +
         2 * launch + middle;
}

// Data that outgrows the last cache is kept in narrow panels, and fetched ahead for the groups that start
// next.
FftPlan withLayout(FftPlan plan, const Limits& limits) {
  const u32 stride = plan.rows.stages().front().stride;
  const u32 panel = std::gcd(stride, plan.points() <= 2 * mostCachedPoints ? 16U : 32U);
  const bool panelled = plan.points() > mostCachedPoints && panel >= 8;
  plan.panel = panelled ? panel : plan.width();
  for (Pass* pass : {&plan.columns, &plan.rows}) {
    const u32 running = limits.computeUnits * pass->groupsPerUnit;
    const bool resident = plan.launches == Launches::resident;
    pass->prefetch = !panelled ? 0 : resident ? running : std::max(limits.computeUnits, running * 3 / 4);
  }
  return plan;
}

// Adds the plans for a matrix of that shape.
void addPlans(std::multimap<double, FftPlan>& plans, u32 height, u32 middle, u32 segment, bool halves,
              const Limits& limits) {
  FftPlan plan;
  plan.middle = middle;
  plan.halves = halves;
  plan.launches = std::min(limits.launches, Launches::fused);
  const std::vector<RatedPass> rows =
      bestPasses(plan.rows, segment, (height / 2 + 1) * middle, halves, limits);
  for (const u32 tile : {2, 4, 8}) {
    if (rows.empty() || segment % tile != 0) continue;
    // Wider tiles in halves take a fifth longer on an H200, and make AMD's compiler spill.
    if (halves && tile > 2) continue;
    plan.columns.lines = tile;
    for (const RatedPass& columns :
         bestPasses(plan.columns, height, middle * segment / tile, halves, limits)) {
      for (const RatedPass& row : rows) {
        plan.columns = columns.pass;
        plan.rows = row.pass;
        for (const FftPlan& form : {withLayout(plan, limits), withLayout(asResident(plan), limits)}) {
          if (form.isLegal() && limits.allow(form.outline()) && fitsRegisters(form))
            plans.emplace(estimatedCycles(form, limits), form);
        }
      }
    }
  }
}

}  // namespace

std::vector<FftPlan> fftCandidates(u32 length, const Limits& limits, size_t count) {
  const u32 points = length / 2;
  std::multimap<double, FftPlan> plans;
  // A third pass is never faster than two, and leaves so much choice that the matrix can stay near to square.
  for (const auto& [least, most] : {std::pair{1U, 1U}, {2U, 16U}, {17U, largestRadix}}) {
    const u32 aspect = most == 1 ? 16 : 3;
    for (u32 middle = least; middle <= most; ++middle) {
      if (points % middle != 0 || (middle > 1 && !isRadix(middle))) continue;
      for (u32 height = 4; height <= longestLine; height += 2) {
        const u32 segment = points / middle / height;
        if (segment * height * middle != points || segment > aspect * height || height > aspect * segment)
          continue;
        addPlans(plans, height, middle, segment, false, limits);
        if (limits.localPerGroup <= scarceLocalBytes) addPlans(plans, height, middle, segment, true, limits);
      }
    }
    if (!plans.empty()) break;
  }
  std::vector<FftPlan> best;
  for (auto next = plans.begin(); next != plans.end() && best.size() < count; ++next) {
    if (std::ranges::find(best, next->second) == best.end()) best.push_back(next->second);
  }
  return best;
}

double operationsPerIteration(const FftPlan& plan) {
  double perPoint = 0;
  for (const Pass* pass : {&plan.columns, &plan.rows}) {
    perPoint += pointOperations(*pass);
    for (const Stage& stage : pass->stages())
      perPoint += taskOperations(*pass, stage) / stage.heldLines / stage.radix;
  }
  if (plan.middle > 1) {
    perPoint +=
        4 + static_cast<double>(operationCount(plan.middle, true) + operationCount(plan.middle, false)) /
                plan.middle;
  }
  return perPoint * plan.points();
}

}  // namespace gpuowl
