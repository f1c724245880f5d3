#include "store/checkpoint.h"

#include <algorithm>

#include "base/files.h"
#include "base/hash.h"

namespace gpuowl {

// Outside the unnamed namespace, so that store/checked_header.h finds them by their argument.
static std::string fieldText(TestKind kind) { return std::string(kindName(kind)); }

static bool parseField(std::string_view text, TestKind& kind) {
  for (const TestKind candidate : {TestKind::lucasLehmer, TestKind::prp, TestKind::cert}) {
    kind = candidate;
    if (text == kindName(kind)) return true;
  }
  return false;
}

namespace {

constexpr HeaderFormat checkpointFormat{"gpuowl-checkpoint", 1};
constexpr size_t trailerBytes = 4;

// The header's lines after the first, in order: one list for the writer and the reader.
void forEachField(auto& checkpoint, auto visit) {
  auto& record = checkpoint.record;
  visit("kind", record.kind);
  visit("exponent", record.exponent);
  visit("total", record.total);
  visit("factors", record.factors);
  visit("start-res64", record.startRes64);
  visit("start-shift", record.startShift);
  visit("iteration", checkpoint.current.iteration);
  visit("verified-iteration", checkpoint.verified.iteration);
  visit("block", checkpoint.current.block);
  visit("imported", record.imported);
  visit("unsafe", record.unsafe);
  visit("twin", record.twin);
  visit("outgrown-length", record.outgrownLength);
  visit("fft-length", record.fftLength);
  visit("nanoseconds-per-iteration", record.nanosecondsPerIteration);
  visit("saved-at", record.savedAt);
  visit("errors-round-off", record.errors.roundOff);
  visit("errors-repeated", record.errors.repeated);
  visit("errors-invalid", record.errors.invalid);
  visit("errors-stall", record.errors.stall);
  visit("errors-stuck", record.errors.stuck);
  visit("errors-jacobi", record.errors.jacobi);
  visit("errors-gerbicz", record.errors.gerbicz);
  visit("errors-mismatch", record.errors.mismatch);
  visit("finished", record.finished);
  visit("prime", record.prime);
  visit("proof-power", record.proofPower);
  visit("proof-md5", record.proofMd5);
}

bool isConsistent(const Checkpoint& checkpoint) {
  const TestRecord& record = checkpoint.record;
  const u32 iteration = checkpoint.current.iteration;
  const u32 verified = checkpoint.verified.iteration;
  const u32 block = checkpoint.current.block;
  if (record.exponent < 2 || record.startShift >= record.exponent) return false;
  if (verified > iteration || iteration > record.total) return false;
  if (iteration == record.total ? verified != iteration : record.finished) return false;
  if (record.kind == TestKind::lucasLehmer) return block == 0 && record.total == record.exponent - 2;
  if (record.kind == TestKind::prp && record.total != record.exponent) return false;
  if (iteration == verified) return block == 0;
  return block != 0 && block - (iteration - verified) % block <= record.total - iteration;
}

// Leaves `bytes` at the first residue.
Checkpoint takeHeader(Bytes& bytes) {
  Checkpoint checkpoint;
  takeCheckedHeader(bytes, checkpointFormat, [&](auto visit) { forEachField(checkpoint, visit); });
  if (!isConsistent(checkpoint)) throw DamagedCheckpoint("its header contradicts itself");
  return checkpoint;
}

bool storesVerified(const Checkpoint& checkpoint) {
  return checkpoint.verified.iteration != 0 && checkpoint.verified.iteration != checkpoint.current.iteration;
}

}  // namespace

std::string_view kindName(TestKind kind) {
  if (kind == TestKind::lucasLehmer) return "LL";
  return kind == TestKind::prp ? "PRP" : "Cert";
}

u32 ErrorCounts::errorCode() const {
  const auto counter = [](u32 count, u32 firstBit, u32 bits) {
    return std::min(count, (1U << bits) - 1) << firstBit;
  };
  // PrimeNet has no counters for stalls and mismatches. Both are invalid data, and must not read as a clean
  // run.
  return counter(jacobi, 4, 4) | counter(roundOff, 8, 6) | counter(stuck, 14, 1) |
         counter(invalid + stall + mismatch, 16, 4) | counter(gerbicz, 20, 4) | counter(repeated, 24, 6);
}

u64 checkpointSizeLimit(u32 exponent) {
  return checkpointHeaderLimit + 3 * u64{Residue::byteCount(exponent)} + trailerBytes;
}

bool isCheckpoint(Bytes bytes) { return asText(bytes).starts_with(checkpointFormat.key); }

Checkpoint parseCheckpointHeader(Bytes bytes) { return takeHeader(bytes); }

Checkpoint parseCheckpoint(Bytes bytes) {
  Bytes rest = bytes;
  Checkpoint checkpoint = takeHeader(rest);
  TestState& current = checkpoint.current;
  const u32 exponent = checkpoint.record.exponent;
  const u64 residueBytes = Residue::byteCount(exponent);
  const u64 residueCount = 1 + (storesVerified(checkpoint) ? 1 : 0) + (current.block != 0 ? 1 : 0);
  if (rest.size() != residueCount * residueBytes + trailerBytes)
    throw DamagedCheckpoint("its length is wrong");
  if (crc32Of({bytes.first(bytes.size() - trailerBytes)}) != fromLittleEndian(bytes.last(trailerBytes))) {
    throw DamagedCheckpoint("its data fails the checksum");
  }

  const auto takeResidue = [&] {
    const Bytes part = rest.first(residueBytes);
    rest = rest.subspan(residueBytes);
    return std::make_shared<const Residue>(Residue::fromBytes(exponent, part));
  };
  current.residue = takeResidue();
  if (storesVerified(checkpoint)) checkpoint.verified.residue = takeResidue();
  if (current.block != 0) current.product = takeResidue();
  if (checkpoint.verified.iteration == current.iteration) checkpoint.verified = current;
  return checkpoint;
}

void writeCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  const std::string header =
      checkedHeader(checkpointFormat, [&](auto visit) { forEachField(checkpoint, visit); });

  using Buffer = std::vector<u8>;
  const Buffer current = checkpoint.current.residue->bytes();
  const Buffer verified = storesVerified(checkpoint) ? checkpoint.verified.residue->bytes() : Buffer();
  const Buffer product = checkpoint.current.block != 0 ? checkpoint.current.product->bytes() : Buffer();
  Buffer trailer;
  appendLittleEndian(trailer, crc32Of({asBytes(header), current, verified, product}), trailerBytes);
  replaceFile(path, {asBytes(header), current, verified, product, trailer});
}

}  // namespace gpuowl
