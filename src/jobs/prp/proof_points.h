// The residues that a PRP test saves on its way, from which its proof is built (docs/proofs.md).
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/log.h"
#include "base/residue.h"
#include "jobs/prp/proof_file.h"
#include "store/job_folder.h"

namespace gpuowl {

// PRPLL's choice: 10 from 60M, and one more or less for each factor of four.
u32 defaultProofPower(u32 exponent);

// d_0 = length and d_i = ceil(d_(i-1) / 2), up to d_power.
std::vector<u32> proofSpans(u32 length, u32 power);

// The 2^power - 1 iterations before the last whose residues a proof needs, ascending. Those of a lower power
// are among them.
std::vector<u32> proofIterations(u32 exponent, u32 power);

// Copies the points up to `iteration` from the folder of PRPLL or gpuowl 7, which is left as it is.
// Call it before constructing ProofPoints on `to`. Throws RunError.
void adoptProofPoints(JobFolder& owner, const std::filesystem::path& from, const std::filesystem::path& to,
                      u32 exponent, u32 iteration);

// One thread may call save() while another calls power() and nextAfter().
class ProofPoints {
 public:
  // For a test that stands at `iteration`, with `folder` for the points alone. The power is `wantedPower`
  // (0: no proof; not given: the default), lowered with a notice to what the exponent, the points already in
  // the folder and the free disk allow.
  ProofPoints(JobFolder& owner, std::filesystem::path folder, u32 exponent, std::optional<u32> wantedPower,
              u32 iteration, Log log);

  JobFolder& owner() const { return owner_; }
  // 0 once no proof can be made.
  u32 power() const { return power_; }
  // The first point after `iteration`. The final residue is not one: the caller keeps that.
  std::optional<u32> nextAfter(u32 iteration) const;

  // Writes the unshifted residue of a point durably, replacing any from before a rollback. It blocks: call it
  // from a background thread, before the checkpoints of later iterations are written. It does not throw for a
  // disk that fails or fills, but lowers the power.
  void save(u32 iteration, const Residue& residue);

  // Nothing if the point is missing, damaged or unreadable.
  std::optional<Residue> load(u32 iteration) const;
  // Says so in the log.
  void lowerPower(u32 power, std::string_view reason);

 private:
  bool needs(u32 iteration) const;
  void fitExistingPoints(u32 iteration);
  void fitDisk(u32 iteration);
  bool diskHasRoom(u64 pointCount) const;
  void removeUnneeded() const;

  JobFolder& owner_;
  std::filesystem::path folder_;
  u32 exponent_;
  Log log_;
  std::atomic<u32> power_;
};

}  // namespace gpuowl
