// Building, verifying and publishing PRP proofs (docs/proofs.md).
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "engine/engine.h"

namespace gpuowl {

class ProofPoints;

// Where the arithmetic of a proof is done. Faults there are met by redoing the work, on the plain path after
// a stall and on a longer FFT after repeated round-off; if they keep coming, RunError is thrown.
struct ProofDevice {
  Backend& backend;
  EngineChoice choice{};
  // One that the backend has made for the exponent already, if any. All its registers are overwritten.
  Engine* engine = nullptr;
  std::function<bool()> stopRequested = [] { return false; };
};

struct StagedProof {
  u32 power = 0;  // 0 if the points for even the lowest are lost, and no file was written
  std::string md5{};
};

// Builds the proof that 3^(2^p) is `finalResidue` (not divided by 9), verifies it, and only then writes it
// durably to `staged`. Lost points lower the power. Returns nothing after a stop. The known `factors` of a
// cofactor test go into the header. Throws RunError if the points are there and prove nothing, which casts
// doubt on the residue.
std::optional<StagedProof> stageProof(ProofPoints& points, const Residue& finalResidue,
                                      const std::filesystem::path& staged, const ProofDevice& device,
                                      const Log& log, const std::vector<mpz_class>& factors = {});

// Renames `staged` to proof/EXPONENT-POWER.proof in the work folder. Does nothing if `staged` is gone, so
// that it can be repeated after a kill.
void publishProof(const std::filesystem::path& staged, const std::filesystem::path& workFolder, u32 exponent,
                  u32 power, const Log& log);

// -verify: logs the verdict on anyone's proof, with the result that it proves. True only for a valid one;
// false too after a stop. Throws InputError for a file that cannot be read or is not a proof.
bool verifyProofFile(const std::filesystem::path& path, const ProofDevice& device, const Log& log);

}  // namespace gpuowl
