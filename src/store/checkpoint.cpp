#include "store/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/system.h"

namespace gpuowl {

// Outside the unnamed namespace, so that store/checked_header.h finds them by their argument.
static std::string fieldText(TestKind kind) { return std::string(kindName(kind)); }

static std::string fieldText(TwinMode mode) {
  constexpr const char* names[] = {"after-fault", "always", "mixed", "never"};
  return names[static_cast<size_t>(mode)];
}

template <class Enum>
static bool parseNamed(std::string_view text, Enum& value, Enum last) {
  for (int index = 0; index <= static_cast<int>(last); ++index) {
    value = static_cast<Enum>(index);
    if (text == fieldText(value)) return true;
  }
  return false;
}

static bool parseField(std::string_view text, TestKind& kind) {
  return parseNamed(text, kind, TestKind::cert);
}

static bool parseField(std::string_view text, TwinMode& mode) {
  return parseNamed(text, mode, TwinMode::never);
}

namespace {

constexpr HeaderFormat checkpointFormat{"gpuowl-checkpoint", 2};

void forEachField(auto& checkpoint, auto visit) {
  auto& record = checkpoint.record;
  visit("kind", record.kind);
  visit("exponent", record.exponent);
  visit("total", record.total);
  visit("factors", record.factors);
  visit("residue-type", record.residueType, 2);
  visit("start-res64", record.startRes64);
  visit("start-sha3", record.startSha3, 2);
  visit("assignment-id", record.id, 2);
  visit("start-shift", record.startShift);
  visit("iteration", checkpoint.current.iteration);
  visit("verified-iteration", checkpoint.verified.iteration);
  visit("block", checkpoint.current.block);
  visit("imported", record.imported);
  visit("unsafe", record.unsafe);
  visit("chosen-twin", record.choices.twin, 2);
  visit("chosen-proof-power", record.choices.proofPower, 2);
  visit("chosen-savestep", record.choices.saveStep, 2);
  visit("chosen-save", record.choices.generations, 2);
  visit("chosen-noclean", record.choices.keepAll, 2);
  forEachHistoryField(record.history, visit, 2);
  visit("nanoseconds-per-iteration", record.nanosecondsPerIteration);
  visit("saved-at", record.savedAt);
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
  if (record.choices.generations == 0U) return false;
  if (verified > iteration || iteration > record.total) return false;
  if (iteration == record.total ? verified != iteration : record.finished) return false;
  if (record.kind == TestKind::lucasLehmer) return block == 0 && record.total == record.exponent - 2;
  if (record.kind == TestKind::prp && record.total != prpIterations(record.exponent, record.residueType))
    return false;
  if (iteration == verified) return block == 0;
  return block != 0 && block - (iteration - verified) % block <= record.total - iteration;
}

// Leaves `bytes` at the first residue.
Checkpoint takeHeader(Bytes& bytes) {
  Checkpoint checkpoint;
  const u32 version =
      takeCheckedHeader(bytes, checkpointFormat, [&](auto visit) { forEachField(checkpoint, visit); });
  if (!isConsistent(checkpoint)) throw DamagedCheckpoint("its header contradicts itself");
  // Version 1 counted a round-off again when it repeated.
  ErrorCounts& errors = checkpoint.record.history.errors;
  if (version == 1 && !checkpoint.record.imported)
    errors.roundOff -= std::min(errors.roundOff / 2, errors.repeated);
  return checkpoint;
}

bool storesVerified(const Checkpoint& checkpoint) {
  return checkpoint.verified.iteration != 0 && checkpoint.verified.iteration != checkpoint.current.iteration;
}

u64 residueCount(const Checkpoint& checkpoint) {
  return 1 + (storesVerified(checkpoint) ? 1 : 0) + (checkpoint.current.block != 0 ? 1 : 0);
}

}  // namespace

std::string_view kindName(TestKind kind) {
  if (kind == TestKind::lucasLehmer) return "LL";
  return kind == TestKind::prp ? "PRP" : "Cert";
}

u64 checkpointSizeLimit(u32 exponent) { return checkpointHeaderLimit + residuePartBytes(exponent, 3); }

Checkpoint parseCheckpointHeader(Bytes start, u64 fileBytes) {
  Bytes rest = start;
  Checkpoint header = takeHeader(rest);
  if (fileBytes !=
      start.size() - rest.size() + residuePartBytes(header.record.exponent, residueCount(header))) {
    throw DamagedCheckpoint("its length is wrong");
  }
  return header;
}

Checkpoint parseCheckpoint(Bytes bytes) {
  Bytes rest = bytes;
  Checkpoint checkpoint = takeHeader(rest);
  std::vector<Residue> residues =
      takeResidues(bytes, rest, checkpoint.record.exponent, residueCount(checkpoint));
  auto next = std::make_move_iterator(residues.begin());
  TestState& current = checkpoint.current;
  current.residue = std::make_shared<const Residue>(*next++);
  if (storesVerified(checkpoint)) checkpoint.verified.residue = std::make_shared<const Residue>(*next++);
  if (current.block != 0) current.product = std::make_shared<const Residue>(*next);
  if (checkpoint.verified.iteration == current.iteration) checkpoint.verified = current;
  return checkpoint;
}

std::vector<u8> checkpointBytes(const Checkpoint& checkpoint) {
  std::vector<const Residue*> residues = {checkpoint.current.residue.get()};
  if (storesVerified(checkpoint)) residues.push_back(checkpoint.verified.residue.get());
  if (checkpoint.current.block != 0) residues.push_back(checkpoint.current.product.get());
  return withResidues(checkedHeader(checkpointFormat, [&](auto visit) { forEachField(checkpoint, visit); }),
                      residues);
}

std::optional<Checkpoint> readLooseCheckpoint(const std::filesystem::path& file) {
  try {
    const u64 size = File::openToRead(file).size();
    const std::vector<u8> start = readFileStart(file, checkpointHeaderLimit);
    if (!asText(start).starts_with(checkpointFormat.key)) return std::nullopt;
    // The header first, so that a file of the wrong length is refused unread.
    parseCheckpointHeader(start, size);
    return parseCheckpoint(readFile(file, size));
  } catch (const FileError& error) {
    throw InputError(error.what());
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("cannot use the checkpoint '{}': {}", file.string(), error.what()));
  }
}

}  // namespace gpuowl
