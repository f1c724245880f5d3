#include "jobs/pm1/checkpoint.h"

#include <fmt/core.h>

#include "jobs/pm1/stage_two.h"
#include "store/checked_header.h"

namespace gpuowl::pm1 {

namespace {

constexpr HeaderFormat format{"gpuowl-p-minus-1", 1};

void forEachField(auto& checkpoint, auto visit) {
  visit("exponent", checkpoint.request.exponent);
  visit("given-b1", checkpoint.request.given.b1);
  visit("given-b2", checkpoint.request.given.b2);
  visit("known-factors", checkpoint.request.knownFactors);
  visit("assignment-id", checkpoint.id);
  visit("unsafe", checkpoint.unsafe);
  visit("factored-bits", checkpoint.factoredBits);
  visit("b1", checkpoint.bounds.b1);
  visit("b2", checkpoint.bounds.b2);
  visit("stage-1-bits", checkpoint.stageOneBits);
  visit("block", checkpoint.checkBlock);
  visit("verified-bits", checkpoint.state.verifiedBits);
  visit("bits", checkpoint.state.bits);
  visit("covered", checkpoint.state.covered);
  visit("stage-1-fruitless", checkpoint.stageOneFruitless);
  visit("finished", checkpoint.finished);
  visit("factors", checkpoint.factors);
  forEachHistoryField(checkpoint.history, visit);
  visit("nanoseconds-per-iteration", checkpoint.nanosecondsPerIteration);
  visit("stage-2-squarings", checkpoint.stageTwoSquarings);
  visit("saved-at", checkpoint.savedAt);
}

// Those in the file, in order.
std::vector<SharedResidue State::*> residuesOf(const Checkpoint& checkpoint) {
  const State& state = checkpoint.state;
  if (checkpoint.finished) return {};
  if (state.bits != state.verifiedBits) return {&State::verified, &State::unverified, &State::checkProduct};
  if (state.covered != checkpoint.bounds.b1) return {&State::verified, &State::termProduct};
  return {&State::verified};
}

bool isConsistent(const Checkpoint& checkpoint) {
  const State& state = checkpoint.state;
  const auto [b1, b2] = checkpoint.bounds;
  const bool bounded = checkpoint.request.exponent > 2 && leastB1 <= b1 && b1 <= largestB1 &&
                       b1 <= state.covered && state.covered <= b2 && b2 <= largestB2;
  const bool ordered = state.verifiedBits <= state.bits && state.bits <= checkpoint.stageOneBits &&
                       (checkpoint.stageOneDone() || state.covered == b1) &&
                       (checkpoint.stagesDone() || !checkpoint.finished);
  const bool blocked = checkpoint.checkBlock != 0 && checkpoint.checkBlock <= checkpoint.stageOneBits &&
                       (state.verifiedBits == 0 ||
                        (checkpoint.stageOneBits - state.verifiedBits) % checkpoint.checkBlock == 0);
  return bounded && ordered && blocked;
}

// Leaves `bytes` after the header.
Checkpoint takeHeader(Bytes& bytes) {
  Checkpoint checkpoint;
  takeCheckedHeader(bytes, format, [&](auto visit) { forEachField(checkpoint, visit); });
  if (!isConsistent(checkpoint)) throw DamagedCheckpoint("it contradicts itself");
  return checkpoint;
}

}  // namespace

u64 Checkpoint::position() const { return u64{state.bits} + stageTwoIterations(bounds.b1, state.covered); }

u64 Checkpoint::length() const { return u64{stageOneBits} + stageTwoIterations(bounds.b1, bounds.b2); }

TaskProgress Checkpoint::progressAt(u64 iteration) const {
  const auto first = static_cast<double>(stageOneBits);
  const auto second = static_cast<double>(stageTwoSquarings);
  const auto left = static_cast<double>(length() - iteration);
  const double seconds = static_cast<double>(nanosecondsPerIteration) / 1e9;
  if (iteration > stageOneBits) {
    const u64 stageLength = length() - stageOneBits;
    return {1 - second / (first + second) * left / static_cast<double>(stageLength),
            left * seconds,
            2,
            iteration - stageOneBits,
            stageLength,
            stageOneBits};
  }
  const auto done = static_cast<double>(iteration);
  return {done / (first + second), (first + second - done) * seconds, 1, iteration, stageOneBits};
}

// AutoPrimeNet takes a P2 line for that of every assignment, unless it also names the exponent as a P1 line
// does.
std::string stageText(u32 exponent, const TaskProgress& progress) {
  const double percent =
      100.0 * static_cast<double>(progress.stageDone) / static_cast<double>(progress.stageLength);
  if (progress.stage == 1) return fmt::format("{} P1 {} {:.2f}%", exponent, progress.stageDone, percent);
  return fmt::format("{0} P2 {1}/{2}: {3:.2f}% (after {0} P1 {4})", exponent, progress.stageDone,
                     progress.stageLength, percent, progress.stageStart);
}

std::string seriesOf(const Request& request) {
  std::string series = fmt::format("{}{}-{}", seriesPrefix, request.given.b1, request.given.b2);
  if (request.knownFactors.empty()) return series;
  return fmt::format("{}-{:08x}", series, crc32Of({asBytes(fieldText(request.knownFactors))}));
}

std::vector<u8> fileOf(const Checkpoint& checkpoint) {
  std::vector<const Residue*> residues;
  for (const auto member : residuesOf(checkpoint)) residues.push_back((checkpoint.state.*member).get());
  return withResidues(checkedHeader(format, [&](auto visit) { forEachField(checkpoint, visit); }), residues);
}

u64 fileSizeLimit(u32 exponent) { return checkpointHeaderLimit + residuePartBytes(exponent, 3); }

Checkpoint parseHeader(Bytes start, u64 fileBytes, const std::string& series) {
  Bytes rest = start;
  Checkpoint checkpoint = takeHeader(rest);
  const u64 bodyBytes = residuePartBytes(checkpoint.request.exponent, residuesOf(checkpoint).size());
  if (fileBytes != start.size() - rest.size() + bodyBytes) throw DamagedCheckpoint("it has the wrong size");
  if (seriesOf(checkpoint.request) != series) throw DamagedCheckpoint("it belongs to another job");
  return checkpoint;
}

Checkpoint parseFile(Bytes file) {
  Bytes rest = file;
  Checkpoint checkpoint = takeHeader(rest);
  const auto members = residuesOf(checkpoint);
  std::vector<Residue> residues = takeResidues(file, rest, checkpoint.request.exponent, members.size());
  for (size_t index = 0; index < members.size(); ++index) {
    checkpoint.state.*members[index] = std::make_shared<const Residue>(std::move(residues[index]));
  }
  return checkpoint;
}

}  // namespace gpuowl::pm1
