#include "jobs/prp/proof_file.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/scanner.h"
#include "base/system.h"
#include "engine/lengths.h"

namespace gpuowl {

namespace {

// Prime95's limits.
constexpr u32 mostProofParts = 4;
constexpr u32 fewestHashBits = 32;
// Known factors make a header long, but not longer than a line of work.
constexpr size_t proofHeaderLimit = 64 * 1024;

u32 scanInRange(Scanner& scanner, std::string_view name, u32 least, u32 most) {
  const u32 value = scanner.number<u32>();
  if (value >= least && value <= most) return value;
  throw InputError(least == most ? fmt::format("its {} is {}, and only {} is supported", name, value, least)
                                 : fmt::format("its {} is {}, outside {} to {}", name, value, least, most));
}

// `start` is the beginning of a file of `fileBytes` in all.
ProofHeader parseProofHeader(Bytes start, u64 fileBytes) {
  Scanner scanner(asText(start).substr(0, proofHeaderLimit));
  ProofHeader header;
  scanInRange(scanner.expect("PRP PROOF").expect("\n").expect("VERSION="), "version", 2, 2);
  header.hashBits = scanInRange(scanner.expect("\n").expect("HASHSIZE="), "hash size", fewestHashBits, 64);
  header.power = scanInRange(scanner.expect("\n").expect("POWER="), "power", 1, largestProofPower);
  if (scanner.accept("x")) header.parts = scanInRange(scanner, "power multiplier", 1, mostProofParts);
  if (scanner.accept("\nBASE=")) scanInRange(scanner, "base", 3, 3);
  header.exponent = scanner.expect("\n").expect("NUMBER=M").number<u32>();
  while (scanner.accept("/")) header.factors.emplace_back(std::string(scanner.runOf("0123456789")), 10);
  scanner.expect("\n");

  requireUsable(header.exponent, 0);
  const u64 expected = scanner.position() + u64{header.residueCount()} * Residue::byteCount(header.exponent);
  if (fileBytes != expected) {
    throw InputError(fmt::format("it has {} bytes, and its header calls for {}", fileBytes, expected));
  }
  return header;
}

}  // namespace

std::string ProofHeader::text() const {
  std::string result = fmt::format("PRP PROOF\nVERSION=2\nHASHSIZE={}\nPOWER={}{}\nNUMBER=M{}", hashBits,
                                   power, parts == 1 ? "" : fmt::format("x{}", parts), exponent);
  for (const mpz_class& factor : factors) result += '/' + factor.get_str();
  return result + '\n';
}

Bytes Proof::residueBytes(u32 index) const {
  const size_t size = Residue::byteCount(header.exponent);
  return Bytes(body).subspan(index * size, size);
}

Proof parseProof(std::vector<u8> bytes) {
  ProofHeader header = parseProofHeader(bytes, bytes.size());
  bytes.erase(bytes.begin(), bytes.end() - i64{header.residueCount()} * Residue::byteCount(header.exponent));
  return {std::move(header), std::move(bytes)};
}

Proof readProof(const std::filesystem::path& path) {
  try {
    // The header first, so that a large file of another kind is refused unread.
    const u64 size = File::openToRead(path).size();
    parseProofHeader(readFileStart(path, proofHeaderLimit), size);
    return parseProof(readFile(path, size));
  } catch (const FileError& error) {
    throw InputError(error.what());
  } catch (const InputError& error) {
    throw InputError(fmt::format("'{}' is not a usable proof: {}", path.string(), error.what()));
  }
}

}  // namespace gpuowl
