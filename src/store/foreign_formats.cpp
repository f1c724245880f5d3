// The layouts of other programs' saves. All binary integers are little-endian.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/scanner.h"
#include "engine/lengths.h"
#include "store/foreign_save.h"

namespace gpuowl {

namespace {

constexpr u32 prime95LucasLehmerMagic = 0x2c7330a8;
constexpr u32 prime95PrpMagic = 0x87f2a91b;
constexpr size_t prime95ExponentOffset = 20;
constexpr size_t cudaLucasTrailerBytes = 40;
constexpr size_t digitTrailerLimit = 128;
constexpr std::string_view mlucasLucasLehmerMark = "\x01\x01";
constexpr std::string_view mlucasPrpMark = "\x02\x01";
// PRPLL and gpuowl 7 allow divisors of this.
constexpr u32 largestOwlBlock = 10'000;

Bytes sliceOf(Bytes bytes, size_t offset, size_t count) {
  if (offset > bytes.size() || count > bytes.size() - offset) throw InputError("it is cut short");
  return bytes.subspan(offset, count);
}

u64 integerAt(Bytes bytes, size_t offset, size_t count) {
  return fromLittleEndian(sliceOf(bytes, offset, count));
}

u32 wordAt(Bytes bytes, size_t offset) { return static_cast<u32>(integerAt(bytes, offset, 4)); }

void requireChecksum(bool matches, std::string_view program) {
  if (!matches)
    throw InputError(fmt::format("it is a damaged save of {}: the checksum does not match", program));
}

ForeignSave lucasLehmerSave(std::string program, u64 iteration, Residue residue, u64 shift) {
  if (iteration > residue.exponent() - 2) {
    throw InputError(fmt::format("its iteration lies outside the test of exponent {}", residue.exponent()));
  }
  if (shift >= residue.exponent())
    throw InputError(fmt::format("its shift {} is not below the exponent", shift));
  return {.program = std::move(program),
          .iteration = static_cast<u32>(iteration),
          .data = std::move(residue),
          .shift = static_cast<u32>(shift)};
}

// After the header come the CRC-32, unless the header had it, and the residue in 32-bit words.
Residue parseOwlData(Bytes rest, u32 exponent, std::optional<u32> crc, std::string_view program) {
  requireUsable(exponent, 0);
  const Bytes words = sliceOf(rest, crc ? 0 : 4, paddedResidueBytes(exponent));
  requireChecksum(crc32Of({words}) == (crc ? *crc : wordAt(rest, 0)), program);
  return Residue::fromBytes(exponent, words);
}

// Versions 10 and 11 of a PRP save have only the import's own check, which is far the stronger.
Residue parseUncheckedOwlData(Bytes rest, u32 exponent) {
  requireUsable(exponent, 0);
  return Residue::fromBytes(exponent, sliceOf(rest, 0, paddedResidueBytes(exponent)));
}

ForeignSave parseOwlLucasLehmer(Bytes bytes) {
  Scanner scanner(asText(bytes));
  const bool crcInHeader = scanner.accept("OWL LL 1 E=");
  if (!crcInHeader && !scanner.accept("OWL LL 13 N=1*2^")) {
    throw InputError("it is a save of a gpuowl or PRPLL version whose format is not supported");
  }
  const u32 exponent = scanner.number<u32>();
  const u32 iteration = scanner.expect(crcInHeader ? " k=" : "-1 k=").number<u32>();
  std::optional<u32> crc;
  if (crcInHeader) {
    crc = scanner.expect(" CRC=").number<u32>();
  } else {
    scanner.expect(" time=").runOf("0123456789.");
  }
  const Bytes rest = bytes.subspan(scanner.expect("\n").position());
  return lucasLehmerSave("PRPLL", iteration, parseOwlData(rest, exponent, crc, "PRPLL"), 0);
}

ForeignSave parseOwlPrp(Bytes bytes) {
  Scanner scanner(asText(bytes));
  const u32 version = scanner.expect("OWL PRP ").number<u32>();
  if (version < 10 || version > 13) {
    throw InputError(
        fmt::format("it is a PRP save of gpuowl or PRPLL in format {}, which is not supported", version));
  }
  const bool labelled = version == 13;
  scanner.expect(labelled ? " N=1*2^" : " ");
  const auto field = [&](std::string_view label) -> Scanner& {
    return scanner.expect(labelled ? label : " ");
  };
  const u32 exponent = scanner.number<u32>();
  const u32 iteration = field("-1 k=").number<u32>();
  const u32 block = field(" block=").number<u32>();
  const u64 res64 = field(" res64=").number<u64>(16);
  const u32 errors = field(" err=").number<u32>();
  std::optional<u32> crc;
  if (labelled) {
    scanner.expect(" time=").runOf("0123456789.");
  } else if (version == 12) {
    crc = scanner.expect(" ").number<u32>();
  } else if (scanner.accept(" ")) {
    scanner.runOf("0123456789 ");  // of a P-1 that ran along
  }
  const std::string program = labelled ? "PRPLL" : version == 10 ? "gpuowl 6" : "gpuowl 7";
  const Bytes rest = bytes.subspan(scanner.expect("\n").position());
  Residue product =
      version >= 12 ? parseOwlData(rest, exponent, crc, program) : parseUncheckedOwlData(rest, exponent);
  if (block == 0 || block > largestOwlBlock || iteration % block != 0 || iteration >= exponent) {
    throw InputError(fmt::format("its iteration {} and block {} do not fit the test", iteration, block));
  }
  if (product.value() == 0) throw InputError("its data is zero");
  return {.program = program,
          .kind = TestKind::prp,
          .iteration = iteration,
          .data = std::move(product),
          .errors = {.gerbicz = errors},
          .block = block,
          .res64 = res64};
}

// gpuOwL 0.2: signed 32-bit digits, in pairs as a transposed matrix, then a line of text.
ForeignSave parseOwlDigits(Bytes bytes, size_t trailerOffset) {
  Scanner scanner(asText(bytes.subspan(trailerOffset)));
  const u32 exponent = scanner.expect("\nLL2 ").number<u32>();
  const u32 iteration = scanner.expect(" ").number<u32>();
  const u64 width = scanner.expect(" ").number<std::uint16_t>();
  const u64 height = scanner.expect(" ").number<std::uint16_t>();
  const auto storedSum = static_cast<u32>(scanner.expect(" 0 ").number<i32>());
  scanner.expect("\n");
  requireUsable(exponent, 0);
  const u64 count = 2 * width * height;
  if (trailerOffset != 4 * count || exponent > 30 * count)
    throw InputError("its size does not fit its header");

  std::vector<u8> packed;
  packed.reserve(Residue::byteCount(exponent));
  u32 sum = 0;
  i64 carry = 0;
  u64 pending = 0;
  u64 position = 0;
  for (u64 index = 0; index < count; ++index) {
    const u64 pair = index / 2;
    const u32 digit = wordAt(bytes, 4 * (2 * (pair % height * width + pair / height) + index % 2));
    const u64 end = ((index + 1) * exponent + count - 1) / count;
    sum += digit;
    carry += static_cast<i32>(digit);
    pending |= (static_cast<u64>(carry) & ((u64{1} << (end - position)) - 1)) << position % 8;
    carry >>= end - position;
    for (position = end; packed.size() < position / 8; pending >>= 8)
      packed.push_back(static_cast<u8>(pending));
  }
  packed.push_back(static_cast<u8>(pending));
  requireChecksum(sum == storedSum, "gpuOwL 0.2");
  const Residue wrapped(exponent, static_cast<double>(carry));
  return lucasLehmerSave("gpuOwL 0.2", iteration, Residue::fromBytes(exponent, packed) + wrapped, 0);
}

// Most significant bit first, from 0 and with no final inversion: no library offers this variant.
u32 cudaLucasCrc(Bytes bytes) {
  std::array<u32, 256> table = {};
  for (u32 byte = 0; byte < table.size(); ++byte) {
    u32 remainder = byte << 24;
    for (int bit = 0; bit < 8; ++bit) remainder = remainder << 1 ^ (remainder >> 31) * 0x04c11db7;
    table[byte] = remainder;
  }
  u32 crc = 0;
  for (const u8 byte : bytes) crc = crc << 8 ^ table[crc >> 24 ^ byte];
  return crc;
}

bool isCudaLucasSave(Bytes bytes) {
  if (bytes.size() <= cudaLucasTrailerBytes) return false;
  const size_t dataBytes = bytes.size() - cudaLucasTrailerBytes;
  return paddedResidueBytes(wordAt(bytes, dataBytes)) == dataBytes;
}

// The shifted residue, then ten words: exponent, FFT length, iteration + 1, shift, five more, CRC.
ForeignSave parseCudaLucas(Bytes bytes) {
  const Bytes trailer = bytes.last(cudaLucasTrailerBytes);
  requireChecksum(cudaLucasCrc(bytes.first(bytes.size() - 4)) == wordAt(trailer, 36), "CUDALucas");
  const u32 exponent = wordAt(trailer, 0);
  const u32 shift = wordAt(trailer, 12);
  requireUsable(exponent, 0);
  const Residue shifted = Residue::fromBytes(exponent, bytes.first(bytes.size() - trailer.size()));
  return lucasLehmerSave("CUDALucas", wordAt(trailer, 8) - 1, shifted.unshifted(shift), shift);
}

// From byte 48, words: checksum, error code, iteration + 2, shift, word count, the shifted residue.
ForeignSave parsePrime95(Bytes bytes) {
  if (wordAt(bytes, 4) != 1)
    throw InputError("it is a save of a Prime95 version whose format is not supported");
  const u32 exponent = wordAt(bytes, prime95ExponentOffset);
  const u32 errorCode = wordAt(bytes, 52);
  const u32 counter = wordAt(bytes, 56);
  const u32 shift = wordAt(bytes, 60);
  const u32 wordCount = wordAt(bytes, 64);
  const Bytes words = sliceOf(bytes, 68, size_t{4} * wordCount);
  u32 sum = errorCode + counter + shift + 2 * wordCount;
  for (size_t offset = 0; offset < words.size(); offset += 4) sum += wordAt(words, offset);
  requireChecksum(sum == wordAt(bytes, 48), "Prime95");
  requireUsable(exponent, 0);
  if (words.size() > paddedResidueBytes(exponent)) throw InputError("its size does not fit its header");

  ForeignSave save =
      lucasLehmerSave("Prime95", counter - 2, Residue::fromBytes(exponent, words).unshifted(shift), shift);
  save.errors = ErrorCounts::fromErrorCode(errorCode);
  return save;
}

// Two marks, a 64-bit iteration, the unshifted residue, its res64 and its remainders by 2^35-1 and 2^36-1 in
// 5 bytes each; since version 18 also 3 bytes of FFT length and a 64-bit shift; later still, words that
// count the round-off and the Gerbicz errors.
ForeignSave parseMlucas(Bytes bytes, u32 exponent) {
  if (exponent == 0) throw InputError("a save of Mlucas does not hold its exponent: name it pEXPONENT");
  requireUsable(exponent, 0);
  const Bytes data = sliceOf(bytes, 10, Residue::byteCount(exponent));
  const Bytes trailer = bytes.subspan(10 + data.size());
  Residue residue = Residue::fromBytes(exponent, data);
  const auto remainder = [&](u32 bits) {
    return Residue(bits, residue.value() % mersenneNumber(bits)).res64();
  };
  requireChecksum(residue.res64() == integerAt(trailer, 0, 8) && remainder(35) == integerAt(trailer, 8, 5) &&
                      remainder(36) == integerAt(trailer, 13, 5),
                  fmt::format("Mlucas, or not one of exponent {}", exponent));
  const u64 shift = trailer.size() == 18 ? 0 : integerAt(trailer, 21, 8);
  ForeignSave save = lucasLehmerSave("Mlucas", integerAt(bytes, 2, 8), std::move(residue), shift);
  if (trailer.size() >= 33) save.errors.roundOff = wordAt(trailer, 29);
  if (trailer.size() >= 37) save.errors.gerbicz = wordAt(trailer, 33);
  return save;
}

}  // namespace

ForeignSaveStart peekForeignSave(Bytes start) {
  if (start.size() < foreignSaveStartBytes) return {};
  const u32 exponent = wordAt(start, prime95ExponentOffset);
  if (wordAt(start, 0) == prime95LucasLehmerMagic) return {TestKind::lucasLehmer, exponent};
  if (wordAt(start, 0) == prime95PrpMagic) return {TestKind::prp, exponent};
  if (asText(start).starts_with(mlucasLucasLehmerMark)) return {TestKind::lucasLehmer};
  if (asText(start).starts_with(mlucasPrpMark)) return {TestKind::prp};
  return {};
}

ForeignSave parseForeignSave(Bytes bytes, u32 exponentInName) {
  const std::string_view text = asText(bytes);
  if (text.starts_with("OWL LL ")) return parseOwlLucasLehmer(bytes);
  if (text.starts_with("OWL PRP ")) return parseOwlPrp(bytes);
  // These two begin with data, which may look like any of the short marks below.
  const size_t trailerOffset = text.find("\nLL2 ", text.size() - std::min(text.size(), digitTrailerLimit));
  if (trailerOffset != std::string_view::npos) return parseOwlDigits(bytes, trailerOffset);
  if (isCudaLucasSave(bytes)) return parseCudaLucas(bytes);

  const ForeignSaveStart start = peekForeignSave(bytes);
  if (start.kind == TestKind::prp)
    throw InputError("it is a PRP save of Prime95 or Mlucas, which is not supported");
  if (start.kind) return start.exponent ? parsePrime95(bytes) : parseMlucas(bytes, exponentInName);
  throw InputError(
      "it is cut short, or not a save of gpuOwL 0.2, gpuowl 6 or 7, PRPLL, CUDALucas, Prime95 or Mlucas");
}

}  // namespace gpuowl
