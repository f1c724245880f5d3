#include "engine/double/fft_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "engine/double/butterfly.h"
#include "engine/double/fft_tables.h"
#include "engine/preamble.h"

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
  return text + fmt::format(
                    "#define {0}_FIRST {0}_0\n#define {0}_LAST {0}_{1}\n#define {0}_STEPS(prepare, then){2}\n"
                    "#define {0}_STEPS_BACK(prepare, then){3}\n#define {0}_POINTS {4}\n"
                    "#define {0}_SLOTS {5}\n#define {0}_PREFETCH {6}\n#define {0}_FIRST_RADIX {7}\n#define "
                    "{0}_LAST_RADIX {8}\n",
                    name, stages.size() - 1, steps, stepsBack, pass.pointsPerThread(), pass.slots(halves),
                    pass.prefetch, pass.radices.front(), pass.radices.back());
}

// The radices, and whether each is twisted. Only the stage with which a transform starts is not.
std::string transformList(const FftPlan& plan) {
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

// Every root whose denominator is at most `largest`, as unitRoot() in cl/number/double/butterfly.cl indexes
// them.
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

// BIAS (2^size - 1); see cl/number/double/words.cl.
u64 splitter(u32 wordSize) { return std::bit_cast<u64>(0x1.8p52 * ((1U << wordSize) - 1)); }

// Up to 19 bits, a splitter's lower half is 0. Lengths that may get longer words do without this, lest they
// be compiled twice.
bool hasShortWords(u32 exponent, u32 length) { return length >= 3 << 20 && exponent / length < 19; }

}  // namespace

Recipe fftRecipe(const FftPlan& plan, u32 exponent) {
  const Tables tables = makeTables(plan, exponent);
  const u32 largest =
      std::max({std::ranges::max(plan.columns.radices), std::ranges::max(plan.rows.radices), plan.middle});
  Recipe recipe;
  recipe.preamble = passDefinitions("COLUMN", plan.columns, tables.columnStages, plan.halves) +
                    passDefinitions("ROW", plan.rows, tables.rowStages, plan.halves);
  Preamble(recipe.preamble)
      .define("WIDTH", plan.width())
      .define("TILE", plan.columns.lines)
      .define("PANEL", plan.panel)
      .define("MIDDLE", plan.middle)
      .define("MIDDLE_TWIDDLES", twiddleTerms(plan.middle).size())
      .define("ROUNDS_AHEAD", plan.rows.roundsAhead())
      .define("HALVES", plan.halves ? 1 : 0)
      .define("CARRY_DEPTH", carryDepth(exponent, plan.length()))
      .define("SHORT_WORDS", hasShortWords(exponent, plan.length()) ? 1 : 0)
      .define("PAIR_ROOTS", tables.pairRoots)
      .define("WEIGHTS", tables.weights)
      .define("INVERSE_WEIGHTS", tables.inverseWeights)
      .define("MIDDLE_TABLES", tables.middleTables)
      .define("ROW_TABLES", tables.rowTables)
      .define("LARGEST_RADIX", largest)
      .define("TRANSFORMS(X)", transformList(plan))
      .define("UNIT_ROOTS", unitRootList(largest));
  for (const char* name : {"complex", "butterfly", "line", "layout", "prefetch", "handover", "rows", "middle",
                           "words", "columns", "convolution"})
    recipe.files.push_back(fmt::format("cl/number/double/{}.cl", name));
  const auto* bytes = reinterpret_cast<const u8*>(tables.values.data());
  recipe.tables.assign(bytes, bytes + tables.values.size() * sizeof(Pair));
  recipe.forSplitting = {splitter(exponent / plan.length()), splitter(exponent / plan.length() + 1)};
  return recipe;
}

}  // namespace gpuowl
