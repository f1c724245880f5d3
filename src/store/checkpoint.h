// The saved state of a test, and its file format (docs/file-formats.md).
#pragma once

#include <gmpxx.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/residue.h"
#include "store/checked_header.h"

namespace gpuowl {

enum class TestKind { lucasLehmer, prp, cert };

// "LL", "PRP" or "Cert".
std::string_view kindName(TestKind kind);

// Faults met during a test, over all its runs. Each was undone by a rollback.
struct ErrorCounts {
  u32 roundOff = 0;  // round-off above the limit
  u32 repeated = 0;  // those of them that came again and led to a longer FFT
  u32 invalid = 0;   // data that was not a number
  u32 stall = 0;     // a wait between groups ran out
  u32 stuck = 0;     // a residue of 0, 2 or -2 before the end
  u32 jacobi = 0;
  u32 gerbicz = 0;
  u32 mismatch = 0;  // two computations of one value differed

  u32 total() const { return roundOff + invalid + stall + stuck + jacobi + gerbicz + mismatch; }
  // PrimeNet's error-code: saturating counters packed into 32 bits.
  u32 errorCode() const;
  bool operator==(const ErrorCounts&) const = default;
};

// A test's numbers at one iteration. Copies share the residues.
struct TestState {
  u32 iteration = 0;
  std::shared_ptr<const Residue> residue{};  // unshifted
  // Only between two Gerbicz checks: the product of the shifted residues at the last check and at every
  // `block` iterations from there up to this one.
  u32 block = 0;
  std::shared_ptr<const Residue> product{};
};

// What a test carries from run to run besides its numbers.
struct TestRecord {
  TestKind kind = TestKind::lucasLehmer;
  u32 exponent = 0;
  u32 total = 0;  // iterations
  std::vector<mpz_class> factors{};
  u64 startRes64 = 0;  // tells one Cert job from another
  u32 startShift = 0;
  bool imported = false;
  bool unsafe = false;     // some of it ran with injected faults or without checks
  bool twin = false;       // the hardware has shown itself unreliable
  u32 outgrownLength = 0;  // the longest FFT that has proved too short
  u32 fftLength = 0;       // the last one used
  u64 nanosecondsPerIteration = 0;
  u64 savedAt = 0;  // seconds since 1970
  ErrorCounts errors{};

  bool finished = false;
  bool prime = false;
  u32 proofPower = 0;
  std::string proofMd5{};
};

// Each checkpoint holds the state to fall back on too, so that none depends on another file.
struct Checkpoint {
  TestRecord record;
  TestState current;
  // The last to pass a Jacobi or Gerbicz check. A file omits its residue if it is the test's starting value.
  TestState verified;
};

// No checkpoint of the exponent is larger.
u64 checkpointSizeLimit(u32 exponent);

// Whether the bytes begin as a checkpoint of any version does.
bool isCheckpoint(Bytes bytes);

// Both throw InputError for a newer format, and DamagedCheckpoint for all else that is wrong. The second
// needs only the start of the file, and leaves out the residues.
Checkpoint parseCheckpoint(Bytes bytes);
Checkpoint parseCheckpointHeader(Bytes bytes);

// Durably, as replaceFile() does.
void writeCheckpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

}  // namespace gpuowl
