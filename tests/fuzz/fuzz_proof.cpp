// The proof file's parser.
#include "base/errors.h"
#include "fuzz/promise.h"
#include "jobs/prp/proof_file.h"

namespace gpuowl {

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) try {
  const Proof proof = parseProof({data, data + size});
  const ProofHeader& header = proof.header;
  promise(header.power >= 1 && header.power <= largestProofPower && header.hashBits <= 64);
  promise(header.text().size() + proof.body.size() <= size);
  for (u32 index = 0; index < header.residueCount(); ++index) {
    promise(proof.residue(index).exponent() == header.exponent);
  }
  return 0;
} catch (const InputError&) {
  return 0;
}

}  // namespace gpuowl
