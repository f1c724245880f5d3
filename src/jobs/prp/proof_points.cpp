// A point's file is named by its iteration, and holds a CRC-32 and then the residue in 32-bit words. That is
// PRPLL's layout, so that its points can be adopted as they are.
#include "jobs/prp/proof_points.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/hash.h"
#include "base/system.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace fs = std::filesystem;

namespace {

constexpr size_t pointChecksumBytes = 4;
// Residues' worth of disk that the points leave free, for the proof itself and the checkpoints.
constexpr u64 reservedResidues = 32;

u64 pointFileBytes(u32 exponent) { return pointChecksumBytes + paddedResidueBytes(exponent); }

fs::path pointPath(const fs::path& folder, u32 iteration) { return folder / std::to_string(iteration); }

bool pointIsPresent(const fs::path& folder, u32 exponent, u32 iteration) {
  std::error_code ignored;
  return fs::file_size(pointPath(folder, iteration), ignored) == pointFileBytes(exponent);
}

// Past this power the spans are so short that, being rounded up, they reach beyond the test's end.
u32 largestPowerFor(u32 exponent) {
  const std::vector<u32> spans = proofSpans(exponent, largestProofPower);
  u32 power = 0;
  for (u64 reach = spans[1]; reach < exponent && ++power < largestProofPower;) reach += spans[power + 1];
  return power;
}

}  // namespace

u32 defaultProofPower(u32 exponent) {
  const double power = 10 + std::floor(std::log2(exponent / 60e6) / 2);
  return std::min(static_cast<u32>(std::max(power, 1.0)), largestPowerFor(exponent));
}

std::vector<u32> proofSpans(u32 length, u32 power) {
  std::vector<u32> spans = {length};
  while (spans.size() <= power) spans.push_back(spans.back() - spans.back() / 2);
  return spans;
}

std::vector<u32> proofIterations(u32 exponent, u32 power) {
  const std::vector<u32> spans = proofSpans(exponent, power);
  std::vector<u32> sums = {0};
  for (u32 level = power; level > 0; --level) {
    const size_t count = sums.size();
    for (size_t index = 0; index < count; ++index) sums.push_back(sums[index] + spans[level]);
  }
  sums.erase(sums.begin());
  return sums;
}

void adoptProofPoints(JobFolder& owner, const fs::path& from, const fs::path& to, u32 exponent,
                      u32 iteration) {
  for (const u32 point : proofIterations(exponent, largestPowerFor(exponent))) {
    if (point > iteration || !pointIsPresent(from, exponent, point)) continue;
    owner.write(pointPath(to, point), {readFile(pointPath(from, point), pointFileBytes(exponent))});
  }
}

ProofPoints::ProofPoints(JobFolder& owner, fs::path folder, u32 exponent, std::optional<u32> wantedPower,
                         u32 iteration, Log log)
    : owner_(owner),
      folder_(std::move(folder)),
      exponent_(exponent),
      log_(std::move(log)),
      power_(wantedPower.value_or(defaultProofPower(exponent))) {
  lowerPower(largestPowerFor(exponent), "the exponent allows no more");
  fitExistingPoints(iteration);
  fitDisk(iteration);
}

void ProofPoints::fitExistingPoints(u32 iteration) {
  for (u32 level = 1; level <= power_; ++level) {
    for (const u32 point : proofIterations(exponent_, level)) {
      if (point <= iteration && !pointIsPresent(folder_, exponent_, point)) {
        lowerPower(level - 1, fmt::format("the point of iteration {} is missing", point));
        return;
      }
    }
  }
}

void ProofPoints::fitDisk(u32 iteration) {
  const auto pointsToCome = [&](u32 power) {
    return std::ranges::count_if(proofIterations(exponent_, power),
                                 [&](u32 point) { return point > iteration; });
  };
  u32 power = power_;
  while (pointsToCome(power) > 0 && !diskHasRoom(pointsToCome(power))) --power;
  const auto gigabytes = [&](u64 points) {
    return static_cast<double>(points * pointFileBytes(exponent_)) / 1e9;
  };
  lowerPower(power, fmt::format("the disk has less than {:.3g} GB free",
                                gigabytes(pointsToCome(power_) + reservedResidues)));
  if (pointsToCome(power_) == 0) return;
  const double toCome = gigabytes(pointsToCome(power_));
  log_.write(fmt::format(
      "the proof of M{} at power {} will take {} {}of disk until the test ends", exponent_, power_.load(),
      toCome < 1 ? fmt::format("{:.1f} MB", std::max(1000 * toCome, 0.1)) : fmt::format("{:.1f} GB", toCome),
      iteration == 0 ? "" : "more "));
}

bool ProofPoints::diskHasRoom(u64 pointCount) const {
  try {
    owner_.requireOurs();
    createFolders(folder_);
    return freeDiskBytes(folder_) >= (pointCount + reservedResidues) * pointFileBytes(exponent_);
  } catch (const FileError&) {
    return true;  // The writes will tell.
  }
}

std::optional<u32> ProofPoints::nextAfter(u32 iteration) const {
  const std::vector<u32> spans = proofSpans(exponent_, power_);
  std::optional<u32> next;
  u32 start = 0;
  for (size_t level = 1; level < spans.size(); ++level) {
    const u32 middle = start + spans[level];
    if (middle <= iteration) {
      start = middle;
    } else {
      next = middle;
    }
  }
  return next;
}

bool ProofPoints::needs(u32 iteration) const { return nextAfter(iteration - 1) == iteration; }

void ProofPoints::save(u32 iteration, const Residue& residue) {
  std::vector<u8> words = residue.bytes();
  words.resize(paddedResidueBytes(exponent_));
  std::vector<u8> checksum;
  appendLittleEndian(checksum, crc32Of({words}), pointChecksumBytes);

  const fs::path path = pointPath(folder_, iteration);
  for (bool isRetry = false; needs(iteration); isRetry = true) {
    try {
      if (!diskHasRoom(1)) throw FileError("write", path, make_error_code(std::errc::no_space_on_device));
      owner_.write(path, {checksum, words});
      return;
    } catch (const FileError& error) {
      if (!isRetry) continue;
      // Each power less halves the points, which may well make room for this one.
      lowerPower(power_ - 1, error.what());
      removeUnneeded();
    }
  }
}

void ProofPoints::removeUnneeded() const {
  for (const u32 point : proofIterations(exponent_, power_ + 1)) {
    try {
      if (!needs(point)) owner_.remove(pointPath(folder_, point));
    } catch (const FileError&) {
      // It goes with the others when the test is done.
    }
  }
}

std::optional<Residue> ProofPoints::load(u32 iteration) const {
  for (int attempt = 0; attempt < 2 && pointIsPresent(folder_, exponent_, iteration); ++attempt) {
    try {
      const std::vector<u8> file = readFile(pointPath(folder_, iteration), pointFileBytes(exponent_));
      if (file.size() != pointFileBytes(exponent_)) continue;
      const Bytes words = Bytes(file).subspan(pointChecksumBytes);
      if (fromLittleEndian(Bytes(file).first(pointChecksumBytes)) == crc32Of({words})) {
        return Residue::fromBytes(exponent_, words);
      }
    } catch (const FileError& error) {
      log_.write(error.what());
    }
  }
  return std::nullopt;
}

void ProofPoints::lowerPower(u32 power, std::string_view reason) {
  if (power >= power_) return;
  log_.write(power == 0 ? fmt::format("M{} will have no proof: {}", exponent_, reason)
                        : fmt::format("proof power of M{} lowered from {} to {}: {}", exponent_,
                                      power_.load(), power, reason));
  power_ = power;
}

}  // namespace gpuowl
