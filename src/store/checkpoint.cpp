#include "store/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <concepts>

#include "base/files.h"
#include "base/hash.h"

namespace gpuowl {

namespace {

constexpr std::string_view checkpointKey = "gpuowl-checkpoint";
constexpr u32 checkpointVersion = 1;
constexpr std::string_view headerCrcKey = "header-crc32";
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

std::string fieldText(u64 number) { return std::to_string(number); }
std::string fieldText(TestKind kind) { return std::string(kindName(kind)); }
std::string fieldText(const std::string& hexDigits) { return hexDigits; }
std::string fieldText(const std::vector<mpz_class>& factors) {
  std::string text;
  for (const mpz_class& factor : factors) text += (text.empty() ? "" : ",") + factor.get_str();
  return text;
}

template <std::unsigned_integral Number>
bool parseField(std::string_view text, Number& number) {
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc() && end == last;
}

bool parseField(std::string_view text, bool& flag) {
  flag = text == "1";
  return flag || text == "0";
}

bool parseField(std::string_view text, TestKind& kind) {
  for (const TestKind candidate : {TestKind::lucasLehmer, TestKind::prp, TestKind::cert}) {
    kind = candidate;
    if (text == kindName(kind)) return true;
  }
  return false;
}

bool parseField(std::string_view text, std::string& hexDigits) {
  hexDigits = text;
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool parseField(std::string_view text, std::vector<mpz_class>& factors) {
  if (text.find_first_not_of("0123456789,") != std::string_view::npos) return false;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find(','));
    if (factors.emplace_back().set_str(std::string(digits), 10) != 0) return false;
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
  }
  return true;
}

void takeField(std::string_view& text, std::string_view key, auto& value) {
  const size_t end = text.find('\n');
  const std::string_view line = text.substr(0, end);
  if (end == std::string_view::npos || !line.starts_with(std::string(key) + '=') ||
      !parseField(line.substr(key.size() + 1), value)) {
    throw DamagedCheckpoint(fmt::format("its header has no valid '{}' line", key));
  }
  text.remove_prefix(end + 1);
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
  const std::string_view whole = asText(bytes).substr(0, checkpointHeaderLimit);
  std::string_view rest = whole;
  u32 version = 0;
  takeField(rest, checkpointKey, version);
  if (version > checkpointVersion) {
    throw InputError(fmt::format("it has format version {}, which needs a newer gpuowl", version));
  }
  Checkpoint checkpoint;
  forEachField(checkpoint, [&](std::string_view key, auto& value) { takeField(rest, key, value); });
  const u32 expectedCrc = crc32Of({bytes.first(whole.size() - rest.size())});
  u32 crc = 0;
  takeField(rest, headerCrcKey, crc);
  if (crc != expectedCrc) throw DamagedCheckpoint("its header fails the checksum");
  if (!isConsistent(checkpoint)) throw DamagedCheckpoint("its header contradicts itself");
  bytes = bytes.subspan(whole.size() - rest.size());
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

bool isCheckpoint(Bytes bytes) { return asText(bytes).starts_with(checkpointKey); }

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
  std::string header;
  const auto addField = [&](std::string_view key, const auto& value) {
    header += fmt::format("{}={}\n", key, fieldText(value));
  };
  addField(checkpointKey, checkpointVersion);
  forEachField(checkpoint, addField);
  addField(headerCrcKey, crc32Of({asBytes(header)}));

  using Buffer = std::vector<u8>;
  const Buffer current = checkpoint.current.residue->bytes();
  const Buffer verified = storesVerified(checkpoint) ? checkpoint.verified.residue->bytes() : Buffer();
  const Buffer product = checkpoint.current.block != 0 ? checkpoint.current.product->bytes() : Buffer();
  Buffer trailer;
  appendLittleEndian(trailer, crc32Of({asBytes(header), current, verified, product}), trailerBytes);
  replaceFile(path, {asBytes(header), current, verified, product, trailer});
}

}  // namespace gpuowl
