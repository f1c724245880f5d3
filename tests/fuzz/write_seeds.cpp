// Writes well-formed inputs of every kind into FOLDER/TARGET, for the fuzzers to start from.
#include "base/files.h"
#include "jobs/prp/proof_file.h"
#include "store/checkpoint.h"
#include "support/foreign_saves.h"

namespace gpuowl {
namespace {

namespace fs = std::filesystem;

void writeSeedFiles(const fs::path& folder, std::initializer_list<Bytes> seeds) {
  createFolders(folder);
  for (const Bytes seed : seeds) replaceFile(folder / md5Of({seed}), {seed});
}

void writeCheckpoint(const fs::path& file, const Checkpoint& checkpoint) {
  replaceFile(file, {checkpointBytes(checkpoint)});
}

void writeSaveSeeds(const fs::path& folder) {
  const Residue residue = Residue::random(1009, 1);
  writeSeedFiles(folder, {prpllLucasLehmerSave(residue, 400), olderPrpllLucasLehmerSave(residue, 400),
                          prpllPrpSave(residue, 400, 200, 1, 0), gpuowl7PrpSave(residue, 400, 200, 1, 0),
                          gpuowl02Save(residue, 400, 4, 8), cudaLucasSave(residue, 400, 5),
                          prime95Save(residue, 400, 5, 0), mlucasSave(residue, 400, 5)});
  const auto shared = std::make_shared<const Residue>(residue);
  writeCheckpoint(folder / "ll", {{.exponent = 1009, .total = 1007}, {400, shared}, {100, shared}});
  writeCheckpoint(
      folder / "prp",
      {{.kind = TestKind::prp, .exponent = 1009, .total = 1009, .factors = {3454817, 198582684439}},
       {400, shared, 10, shared},
       {100, shared}});
  writeCheckpoint(folder / "cert", {{.kind = TestKind::cert, .exponent = 1009, .total = 50, .finished = true},
                                    {50, shared},
                                    {50, shared}});
}

std::vector<u8> proofSeed(const ProofHeader& header) {
  return joined({asBytes(header.text()),
                 std::vector<u8>(header.residueCount() * Residue::byteCount(header.exponent), 1)});
}

void writeSeeds(const fs::path& folder) {
  writeSaveSeeds(folder / "saves");
  writeSeedFiles(folder / "proof", {proofSeed({127, 3}), proofSeed({83, 2, {167}, 2, 32})});
  writeSeedFiles(folder / "worktodo",
                 {asBytes("\xef\xbb\xbf[Worker "
                          "#1]\r\nTest=0123456789ABCDEF0123456789ABCDEF,77000003,75,1\r\n\r\n# note\r\n"),
                  asBytes("DoubleCheck=N/A,FFT2=4M,44497\nB1=100,B2=200;PRP=0,1,2,77000003,-1,77,1.3\n"),
                  asBytes("PRPDC=N/A,1,2,1063,-1,99,0,3,5,\"1485761479,3\"\nCert=1,2,1009,-1,100\n"),
                  asBytes("Factor=N/A,50804297,67,68\rPfactor=1,2,1009,-1,70,2")});
}

}  // namespace
}  // namespace gpuowl

int main(int argumentCount, char** arguments) {
  if (argumentCount != 2) return 2;
  gpuowl::writeSeeds(arguments[1]);
}
