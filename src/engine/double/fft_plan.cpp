#include "engine/double/fft_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "engine/double/butterfly.h"
#include "engine/plan/plan_text.h"

namespace gpuowl {

namespace {

std::string passText(const Pass& pass) {
  const std::string tile = pass.kind == Pass::Kind::columns ? fmt::format(" tile {}", pass.lines) : "";
  return fmt::format("{}{} threads {}x{} ahead {}", fmt::join(pass.radices, "."), tile, pass.threads,
                     pass.groupsPerUnit, pass.prefetch);
}

bool isLegalPass(const Pass& pass) {
  return pass.radices.size() >= 2 && pass.radices.size() <= 4 && std::ranges::all_of(pass.radices, isRadix) &&
         pass.length() <= 8192 && pass.threads >= 2 && pass.threads % 2 == 0 && pass.threads <= 1024 &&
         pass.groupsPerUnit >= 1 && pass.groupsPerUnit <= 32;
}

}  // namespace

u32 Pass::length() const { return std::reduce(radices.begin(), radices.end(), 1U, std::multiplies()); }

std::vector<Stage> Pass::stages() const {
  std::vector<Stage> result;
  const u32 total = length();
  u32 blocks = 1;
  for (const u32 radix : radices) {
    const u32 stride = total / blocks / radix;
    // The carry needs a tile's columns together, and the squaring both lines of a row.
    const u32 held = (kind == Kind::columns ? blocks : stride) == 1 ? lines : 1;
    result.push_back(
        {radix, blocks, stride, held, total / radix * lines / held, kind == Kind::columns && stride == 1});
    blocks *= radix;
  }
  return result;
}

u32 Pass::pointsPerThread() const {
  u32 most = 0;
  for (const Stage& stage : stages()) {
    most = std::max(most, divideUp(stage.tasks, threads) * stage.heldLines * stage.radix);
  }
  return most;
}

// As many points as fit the registers.
u32 Pass::roundsAhead() const { return std::max(24 / radices.front(), 1U); }

// The last stage's threads are a radix apart, which must be odd to spread them over the banks.
u32 Pass::padEvery() const { return radices.back() % 2 == 0 ? radices.back() : 0; }

// 32 KB is all that OpenCL promises, and half of a GCN or Turing unit's.
bool Pass::isPacked(bool halves) const { return halves && lines * length() * sizeof(double) == 32 << 10; }

// Neighbouring threads take the same position in each line, so the lines start evenly spread over
// the 128 bytes of the banks.
u32 Pass::pitch(bool halves) const {
  if (isPacked(halves)) return length();
  const u32 banks = halves ? 16 : 8;
  const u32 slots = length() + (padEvery() == 0 ? 0 : length() / padEvery());
  return divideUp(slots, banks) * banks + banks / lines;
}

// Rows keep their first stage's twists there too; see cl/number/double/rows.cl.
u32 Pass::slots(bool halves) const {
  if (isPacked(halves)) return lines * length();
  return lines * pitch(halves) + (kind == Kind::rows ? (halves ? 2 : 1) * radices.front() : 0);
}

u32 FftPlan::middleThreads() const { return std::gcd(2 * rows.length(), 128U); }

Plan FftPlan::outline() const {
  const u32 middleGroups = middle == 1 ? 0 : storedRows() * (2 * rows.length() / middleThreads());
  return {.text = "",
          .transform = {NumberType::fp64, length()},
          .launches = launches,
          .height = height(),
          .columns = columns.groups(tiles(), halves),
          .rows = rows.groups(rowGroups(), halves),
          .middle = {middleGroups, middleThreads()},
          .dataBytes = u64{32} * storedRows() * width()};
}

bool FftPlan::isLegal() const {
  if (!isLegalPass(columns) || !isLegalPass(rows) || (middle != 1 && !isRadix(middle))) return false;
  const u32 tile = columns.lines;
  if ((tile != 2 && tile != 4 && tile != 8) || rows.lines != 2) return false;
  if (rows.threads < rows.radices.front()) return false;
  // The top digit of the last stage's blocks tells a block from its mirror image.
  if (columns.radices.end()[-2] % 2 != 0) return false;
  if (panel == 0 || panel % tile != 0) return false;
  if (rows.stages().front().stride % (panel == width() ? 2 : panel) != 0) return false;
  return launches != Launches::resident ||
         (middle == 1 && rows.threads == columns.threads && rows.groupsPerUnit == columns.groupsPerUnit);
}

std::string FftPlan::text() const {
  return fmt::format("columns {}, middle {}, rows {}, panel {}, {} {}", passText(columns), middle,
                     passText(rows), panel, halves ? "halves" : "whole", nameOf(launches));
}

std::optional<FftPlan> FftPlan::parse(std::string_view text) {
  FftPlan plan;
  PlanText input(text);
  plan.columns.radices = input.radices();
  plan.columns.lines = input.number();
  input.groups(plan.columns);
  plan.middle = input.number();
  plan.rows.radices = input.radices();
  input.groups(plan.rows);
  plan.panel = input.number();
  plan.halves = input.word() == "halves";
  plan.launches = launchesNamed(input.word());
  if (!plan.isLegal() || plan.text() != text) return std::nullopt;
  return plan;
}

}  // namespace gpuowl
