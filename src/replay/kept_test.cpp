#include "replay/kept_test.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "base/files.h"
#include "engine/lengths.h"
#include "jobs/ll/lucas_lehmer.h"
#include "jobs/prp/prp_verdict.h"
#include "run/evidence.h"
#include "run/known_factors.h"
#include "work/text.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

using Waypoints = std::map<u32, Waypoint>;

// A test's last checkpoints may be kept too. Only its final one counts: the others may precede a rollback.
std::optional<Waypoint> readWaypoint(const fs::path& file, std::vector<std::string>& faults) {
  if (upperCase(file.extension().string()) != ".CKPT") return std::nullopt;
  const bool permanent = isPermanentCheckpoint(file);
  try {
    const std::optional<Checkpoint> checkpoint = readLooseCheckpoint(file);
    if (!checkpoint) throw InputError(fmt::format("'{}' is no checkpoint", file.string()));
    const TestState& state = checkpoint->current;
    if (state.iteration != 0 && (permanent || state.iteration == checkpoint->record.total)) {
      return Waypoint{state.iteration, residueSha3(*state.residue), file, checkpoint->record};
    }
  } catch (const InputError& error) {
    if (permanent) faults.emplace_back(error.what());
  }
  return std::nullopt;
}

Waypoints readWaypoints(const fs::path& folder, std::vector<std::string>& faults) {
  std::error_code ignored;
  if (!fs::is_directory(folder, ignored))
    throw InputError(fmt::format("'{}' is not a folder", folder.string()));
  Waypoints waypoints;
  for (const fs::path& file : listFolder(folder)) {
    const std::optional<Waypoint> found = readWaypoint(file, faults);
    if (!found) continue;
    const Waypoint& first = waypoints.empty() ? *found : waypoints.begin()->second;
    if (first.record.kind != found->record.kind || first.record.exponent != found->record.exponent ||
        first.record.total != found->record.total || first.record.factors != found->record.factors) {
      throw InputError(
          fmt::format("'{}' and '{}' are of different tests", first.file.string(), file.string()));
    }
    const Waypoint& taken = waypoints.try_emplace(found->iteration, *found).first->second;
    if (taken.sha3 != found->sha3) {
      faults.push_back(fmt::format("'{}' and '{}' differ, though both are of iteration {}",
                                   taken.file.string(), file.string(), taken.iteration));
    }
  }
  if (!waypoints.empty()) return waypoints;
  if (!faults.empty()) throw InputError(faults.front());
  throw InputError(fmt::format("'{}' holds no kept checkpoint. -savestep keeps them in kept/P-KIND-shiftS",
                               folder.string()));
}

// The kept iterations between two waypoints, whose checkpoints are gone.
struct Gap {
  u32 count = 0;
  u32 first = 0;
};

Gap gapByEvidence(const std::map<u32, std::string>& listed, u32 from, u32 to) {
  const auto first = listed.upper_bound(from);
  const auto count = static_cast<u32>(std::distance(first, listed.lower_bound(to)));
  return {count, count == 0 ? 0 : first->first};
}

// Checkpoints of version 1 do not say their step, and get `commonStep`. Where it was changed, nothing is
// known.
Gap gapByStep(const Waypoint& from, const Waypoint& to, u32 commonStep) {
  const std::optional<u32> before = from.record.choices.saveStep;
  const std::optional<u32> after = to.record.choices.saveStep;
  const u32 step = after.value_or(before.value_or(commonStep));
  if (step == 0 || before.value_or(step) != step) return {};
  return {(to.iteration - 1) / step - from.iteration / step, (from.iteration / step + 1) * step};
}

KeptStretch stretchOver(const Waypoint& from, const Waypoint& to, const Gap& gap) {
  const u32 lacking = gap.count + (to.sha3.empty() ? 1 : 0);
  KeptStretch stretch{from, to, gap.count + 1};
  if (lacking == 0) return stretch;
  stretch.missing = fmt::format("the checkpoint of iteration {}", gap.count != 0 ? gap.first : to.iteration);
  if (lacking > 1) stretch.missing += fmt::format(", and {} more", lacking - 1);
  return stretch;
}

void judgeLastResidue(KeptTest& test, const Waypoint& last) {
  const TestRecord& record = last.record;
  Residue residue = test.residueAt(last);
  bool prime = residue.value() == 0;
  std::string words = prime ? "prime" : "composite";
  if (record.kind == TestKind::prp) {
    const mpz_class product = factorProduct(record.factors);
    prime = isProbablePrime(fermatResidue(finalResidue(residue, record.total)),
                            cofactorTarget(record.exponent, product), product);
    residue = reportedResidue(residue, record.residueType);
    words = prime ? "a probable prime" : "composite";
  }
  test.verdict =
      fmt::format("{}2^{}-1 is {}, res64 {:016x}", record.factors.empty() ? "" : "the cofactor of ",
                  record.exponent, words, residue.res64());
  if (record.finished && record.prime != prime) {
    test.faults.push_back(
        fmt::format("'{}' states a verdict that its residue does not bear out", last.file.string()));
  }
}

}  // namespace

KeptTest::KeptTest(const fs::path& folder) {
  Waypoints waypoints = readWaypoints(folder, faults);
  record = waypoints.begin()->second.record;
  if (record.kind == TestKind::cert)
    throw InputError("a Cert job cannot be replayed: its starting value is not kept");
  requireUsable(record.exponent, 0);
  requireTrueFactors(record.exponent, record.factors);

  const std::map<u32, std::string> listed = Evidence::listedIn(folder);
  u32 commonStep = 0;
  for (const auto& [iteration, waypoint] : waypoints) {
    if (iteration != record.total) commonStep = std::gcd(commonStep, iteration);
    if (listed.contains(iteration) && listed.at(iteration) != waypoint.sha3) {
      faults.push_back(
          fmt::format("'{}' holds another residue than {} lists", waypoint.file.string(), evidenceName));
    }
  }
  const Waypoint& last = waypoints.try_emplace(record.total, Waypoint{record.total}).first->second;
  if (!last.sha3.empty()) judgeLastResidue(*this, last);

  Waypoint from = {0, residueSha3(residueAt({}))};
  for (const auto& [iteration, to] : waypoints) {
    const Gap gap =
        listed.empty() ? gapByStep(from, to, commonStep) : gapByEvidence(listed, from.iteration, iteration);
    stretches.push_back(stretchOver(from, to, gap));
    from = to;
  }
}

std::string KeptTest::name() const { return fmt::format("{} {}", kindName(record.kind), record.exponent); }

Residue KeptTest::residueAt(const Waypoint& waypoint) const {
  if (waypoint.iteration == 0) {
    return record.kind == TestKind::prp ? Residue(record.exponent, prpBase)
                                        : firstLucasLehmerTerm(record.exponent);
  }
  const std::optional<Checkpoint> checkpoint = readLooseCheckpoint(waypoint.file);
  if (!checkpoint || residueSha3(*checkpoint->current.residue) != waypoint.sha3) {
    throw InputError(fmt::format("'{}' has changed since the replay began", waypoint.file.string()));
  }
  return *checkpoint->current.residue;
}

}  // namespace gpuowl
