// The checkpoint reader and the importers.
#include "base/hash.h"
#include "fuzz/promise.h"
#include "store/foreign_save.h"

namespace gpuowl {
namespace {

// No mutation survives two checksums, so without this the checks behind them would never be reached.
std::vector<u8> withRepairedChecksums(Bytes bytes) {
  const std::string_view text = asText(bytes);
  const size_t line = text.find("header-crc32=");
  const size_t lineEnd = text.find('\n', line);
  if (lineEnd == std::string_view::npos || text.size() < lineEnd + 4) return {};
  std::string repaired(text.substr(0, line));
  repaired += "header-crc32=" + std::to_string(crc32Of({bytes.first(line)}));
  repaired += text.substr(lineEnd, text.size() - lineEnd - 4);
  std::vector<u8> result(repaired.begin(), repaired.end());
  appendLittleEndian(result, crc32Of({result}), 4);
  return result;
}

void readAsCheckpoint(Bytes bytes) try {
  const Checkpoint checkpoint = parseCheckpoint(bytes);
  promise(checkpoint.current.residue->exponent() == checkpoint.record.exponent);
  promise(checkpoint.verified.iteration <= checkpoint.current.iteration);
  promise(checkpoint.current.iteration <= checkpoint.record.total);
  promise(checkpoint.verified.residue || checkpoint.verified.iteration == 0);
  promise((checkpoint.current.block != 0) == (checkpoint.current.product != nullptr));
} catch (const DamagedCheckpoint&) {
} catch (const InputError&) {
}

void readAsForeignSave(Bytes bytes) try {
  const ForeignSave save = parseForeignSave(bytes, 1009);
  promise(isPrime(save.exponent()) && save.iteration < save.exponent() && save.shift < save.exponent());
  promise(save.kind != TestKind::prp || (save.block != 0 && save.iteration % save.block == 0));
} catch (const InputError&) {
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  readAsCheckpoint({data, size});
  readAsCheckpoint(withRepairedChecksums({data, size}));
  readAsForeignSave({data, size});
  return 0;
}

}  // namespace gpuowl
