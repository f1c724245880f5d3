// Building, verifying and publishing PRP proofs (docs/proofs.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "run/checked_engine.h"

namespace gpuowl {

class ProofPoints;

struct StagedProof {
  u32 power = 0;  // 0 if the points for even the lowest are lost, and no file was written
  std::string md5{};
};

// Builds the proof that 3^(2^p) is `finalResidue` (not divided by 9), verifies it, and only then writes it
// durably to `staged`. Lost points lower the power. Returns nothing after a stop. The known `factors` of a
// cofactor test go into the header. Throws RunError if the points are there and prove nothing, which casts
// doubt on the residue. All the registers of `engine` are overwritten.
std::optional<StagedProof> stageProof(ProofPoints& points, const Residue& finalResidue,
                                      const std::filesystem::path& staged, CheckedEngine& engine,
                                      const Log& log, const std::vector<mpz_class>& factors = {});

// Moves `staged` to proof/EXPONENT-POWER.proof in the work folder or, if another proof has that name, to one
// with the start of its md5 too. Does nothing if `staged` is gone, so that it can be repeated after a kill.
void publishProof(JobFolder& folder, const std::filesystem::path& staged, u32 exponent,
                  const StagedProof& proof, const Log& log);

// -verify: logs the verdict on anyone's proof, with the result that it proves. True only for a valid one;
// false too after a stop. Throws InputError for a file that cannot be read or is not a proof.
bool verifyProofFile(const std::filesystem::path& path, const Workbench& bench, EngineChoice choice,
                     const Log& log);

}  // namespace gpuowl
