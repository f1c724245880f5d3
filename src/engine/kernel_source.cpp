#include "engine/kernel_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/butterfly.h"
#include "engine/words.h"

namespace gpuowl {

namespace {

// Whether each run of 32 threads hands its points only to itself between two stages.
bool staysWithin32(const Pass& pass, const Stage& earlier, const Stage& later) {
  const u32 tasksPerBlock = earlier.tasks / earlier.blocks;
  return !later.mirrored && earlier.tasks == later.tasks && 32 % tasksPerBlock == 0 && pass.threads % 32 == 0;
}

std::string passDefinitions(std::string_view name, const Pass& pass,
                            const std::vector<Tables::OfStage>& tables, bool halves) {
  const std::vector<Stage> stages = pass.stages();
  std::string text;
  std::string steps;
  std::string stepsBack;
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    text += fmt::format("#define {}_{} ((Stage){{{}, {}, {}, {}, {}, {}, {}, {}, {:d}, {}, {}, {}, {}}})\n",
                        name, index, pass.threads, pass.lines, pass.pitch(halves), pass.padEvery(),
                        stage.radix, stage.blocks, stage.stride, stage.heldLines, stage.mirrored,
                        twiddleTerms(stage.radix).size(), tables[index].forward, tables[index].inverse,
                        tables[index].blocks);
    if (index == 0) continue;
    const bool within32 = staysWithin32(pass, stages[index - 1], stage);
    const auto step = [&](size_t from, size_t to, std::string_view direction) {
      const bool last = to == 0 || to + 1 == stages.size();
      return fmt::format(" STEP({0}_{1}, {0}_{2}, {3}, {4}, {5}, {6})", name, from, to, stages[to].radix,
                         within32, direction,
                         last ? "prepare, then" : fmt::format(", PUT_ROUND({}_{})", name, to));
    };
    steps += step(index - 1, index, "FORWARD");
    stepsBack.insert(0, step(index, index - 1, "INVERSE"));
  }
  return text +
         fmt::format(
             "#define {0}_FIRST {0}_0\n#define {0}_LAST {0}_{1}\n#define {0}_STEPS(prepare, then){2}\n"
             "#define {0}_STEPS_BACK(prepare, then){3}\n#define {0}_THREADS {4}\n#define {0}_POINTS {5}\n"
             "#define {0}_SLOTS {6}\n#define {0}_PREFETCH {7}\n#define {0}_FIRST_RADIX {8}\n#define "
             "{0}_LAST_RADIX {9}\n",
             name, stages.size() - 1, steps, stepsBack, pass.threads, pass.pointsPerThread(),
             pass.slots(halves), pass.prefetch, pass.radices.front(), pass.radices.back());
}

// The radices, and whether each is twisted. Only the stage with which a transform starts is not.
std::string transformList(const Plan& plan) {
  std::set<std::pair<u32, bool>> used{{plan.columns.radices.front(), false},
                                      {plan.columns.radices.back(), false},
                                      {plan.rows.radices.back(), false}};
  for (const Pass* pass : {&plan.columns, &plan.rows}) {
    for (const u32 radix : pass->radices) used.emplace(radix, true);
  }
  if (plan.middle > 1) used.insert({{plan.middle, false}, {plan.middle, true}});
  std::string text;
  for (const auto& [radix, twisted] : used) {
    text += fmt::format(" X({}, {:d},", radix, twisted);
    for (const ButterflyLevel& level : butterflyLevels(radix)) {
      text += fmt::format(" LEVEL({}, {:d}, {}, {}, {}, {})", radix, twisted, level.factor, level.blocks,
                          level.distinct, twisted ? level.firstTwiddle : 0);
    }
    text += ")";
  }
  return text;
}

// Every root whose denominator is at most `largest`, as unitRoot() in cl/butterfly.cl indexes them.
std::string unitRootList(u32 largest) {
  std::string text;
  for (u32 denominator = 1; denominator <= largest; ++denominator) {
    const UnitRoots roots(denominator);
    const double firstSine = denominator > 2 ? roots.cosineSine(1).y : 1;
    for (u32 numerator = 0; numerator < denominator; ++numerator) {
      const Pair twiddle = roots.cosineTangent(numerator);
      text += fmt::format("(double4)({:a}, {:a}, {:a}, {:a}), ", twiddle.x, twiddle.y,
                          roots.cosineSine(numerator).y, roots.cosineSine(numerator, firstSine).y);
    }
  }
  return text;
}

}  // namespace

std::string kernelPreamble(const Plan& plan, const Tables& tables, u32 exponent, const KernelTarget& target) {
  const u32 largest =
      std::max({std::ranges::max(plan.columns.radices), std::ranges::max(plan.rows.radices), plan.middle});
  std::string text = passDefinitions("COLUMN", plan.columns, tables.columnStages, plan.halves) +
                     passDefinitions("ROW", plan.rows, tables.rowStages, plan.halves);
  const auto define = [&](std::string_view name, const auto& value) {
    text += fmt::format("#define {} {}\n", name, value);
  };
  define("PTX", target.ptx);
  define("WORDS", plan.length());
  define("HEIGHT", plan.height());
  define("WIDTH", plan.width());
  define("TILE", plan.columns.lines);
  define("PANEL", plan.panel);
  define("MIDDLE", plan.middle);
  define("MIDDLE_THREADS", plan.middleThreads());
  define("MIDDLE_TWIDDLES", twiddleTerms(plan.middle).size());
  define("ROUNDS_AHEAD", plan.rows.roundsAhead());
  define("HALVES", plan.halves ? 1 : 0);
  define("RESIDENT", plan.launches == Launches::resident ? 1 : 0);
  define("RESIDENT_GROUPS", plan.residentGroups(target.computeUnits));
  define("CARRY_SLOTS", plan.carrySlots(target.computeUnits));
  define("CARRY_DEPTH", carryDepth(exponent, plan.length()));
  define("PAIR_ROOTS", tables.pairRoots);
  define("WEIGHTS", tables.weights);
  define("INVERSE_WEIGHTS", tables.inverseWeights);
  define("MIDDLE_TABLES", tables.middleTables);
  define("ROW_TABLES", tables.rowTables);
  define("LARGEST_RADIX", largest);
  define("TRANSFORMS(X)", transformList(plan));
  define("UNIT_ROOTS", unitRootList(largest));
  return text;
}

std::vector<std::string> kernelFiles() {
  return {"cl/vendor.cl",   "cl/complex.cl", "cl/butterfly.cl", "cl/line.cl",    "cl/layout.cl",
          "cl/prefetch.cl", "cl/waiting.cl", "cl/handover.cl",  "cl/rows.cl",    "cl/middle.cl",
          "cl/words.cl",    "cl/carries.cl", "cl/columns.cl",   "cl/resident.cl"};
}

}  // namespace gpuowl
