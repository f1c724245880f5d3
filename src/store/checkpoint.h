// The saved state of a Lucas-Lehmer, PRP or Cert test, and its file format (docs/file-formats.md).
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/checked_header.h"
#include "store/engine_history.h"
#include "store/test_choices.h"

namespace gpuowl {

enum class TestKind { lucasLehmer, prp, cert };

// "LL", "PRP" or "Cert".
std::string_view kindName(TestKind kind);

// Residue types 2 and 4 come from the last squaring but one, so their tests end there.
constexpr u32 prpIterations(u32 exponent, u32 residueType) {
  return residueType == 2 || residueType == 4 ? exponent - 1 : exponent;
}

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
  u32 residueType = 0;  // PRP: 2, 3 or 4, or 0 for the usual one
  u64 startRes64 = 0;
  std::string startSha3{};  // of the whole starting value; empty in version 1
  std::string id{};         // of the assignment that it last ran under
  u32 startShift = 0;
  bool imported = false;
  bool unsafe = false;  // some of it ran with injected faults or without checks
  TestChoices choices{};
  EngineHistory history{};
  u64 nanosecondsPerIteration = 0;
  u64 savedAt = 0;  // seconds since 1970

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

// Both throw InputError for a newer format, and DamagedCheckpoint for all else that is wrong. The second
// needs only the start of the file, and leaves out the residues.
Checkpoint parseCheckpoint(Bytes bytes);
Checkpoint parseCheckpointHeader(Bytes start, u64 fileBytes);

std::vector<u8> checkpointBytes(const Checkpoint& checkpoint);

// The checkpoint in a file of any name; nothing if the file is not of our format. Throws InputError.
std::optional<Checkpoint> readLooseCheckpoint(const std::filesystem::path& file);

}  // namespace gpuowl
