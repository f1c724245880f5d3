// The version 2 proof file: a text header, then for each part the residue at its end and its middles.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/residue.h"

namespace gpuowl {

// The highest that any PrimeNet client writes.
constexpr u32 largestProofPower = 13;

struct ProofHeader {
  u32 exponent = 0;
  u32 power = 0;
  std::vector<mpz_class> factors{};
  // Prime95 may cut a test into equal parts with a proof each, and may shorten the hashes.
  u32 parts = 1;
  u32 hashBits = 64;

  u32 residueCount() const { return parts * (power + 1); }
  std::string text() const;
};

struct Proof {
  ProofHeader header;
  std::vector<u8> body;

  Bytes residueBytes(u32 index) const;
  Residue residue(u32 index) const { return Residue::fromBytes(header.exponent, residueBytes(index)); }
};

// Both throw InputError for anything but a well-formed proof of base 3 for a usable exponent. Whether it is
// a valid one is not their concern.
Proof parseProof(std::vector<u8> bytes);
Proof readProof(const std::filesystem::path& path);

}  // namespace gpuowl
