// Writers of other programs' saves, from the descriptions in docs/importing.md: for tests and fuzzing seeds.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/hash.h"
#include "base/residue.h"

namespace gpuowl {

inline std::vector<u8> joined(std::initializer_list<Bytes> parts) {
  std::vector<u8> result;
  for (const Bytes part : parts) result.insert(result.end(), part.begin(), part.end());
  return result;
}

inline std::vector<u8> littleEndian(u64 value, size_t byteCount = 4) {
  std::vector<u8> result;
  appendLittleEndian(result, value, byteCount);
  return result;
}

inline std::vector<u8> wordsOf(const Residue& residue) {
  std::vector<u8> words = residue.bytes();
  words.resize((words.size() + 3) / 4 * 4);
  return words;
}

// Also a proof point.
inline std::vector<u8> checkedWordsOf(const Residue& residue) {
  return joined({littleEndian(crc32Of({wordsOf(residue)})), wordsOf(residue)});
}

inline std::vector<u8> prpllLucasLehmerSave(const Residue& residue, u32 iteration) {
  const std::string header =
      fmt::format("OWL LL 13 N=1*2^{}-1 k={} time=10.500000\n", residue.exponent(), iteration);
  return joined({asBytes(header), checkedWordsOf(residue)});
}

inline std::vector<u8> olderPrpllLucasLehmerSave(const Residue& residue, u32 iteration) {
  const std::string header =
      fmt::format("OWL LL 1 E={} k={} CRC={}\n", residue.exponent(), iteration, crc32Of({wordsOf(residue)}));
  return joined({asBytes(header), wordsOf(residue)});
}

inline std::vector<u8> prpllPrpSave(const Residue& product, u32 iteration, u32 block, u64 res64, u32 errors) {
  const std::string header =
      fmt::format("OWL PRP 13 N=1*2^{}-1 k={} block={} res64={:016x} err={} time=10.500000\n",
                  product.exponent(), iteration, block, res64, errors);
  return joined({asBytes(header), checkedWordsOf(product)});
}

inline std::vector<u8> gpuowl7PrpSave(const Residue& product, u32 iteration, u32 block, u64 res64,
                                      u32 errors) {
  const std::string header = fmt::format("OWL PRP 12 {} {} {} {:016x} {} {}\n", product.exponent(), iteration,
                                         block, res64, errors, crc32Of({wordsOf(product)}));
  return joined({asBytes(header), wordsOf(product)});
}

// Version 10 of gpuowl 6, or with `pm1` version 11 of gpuowl 7.0.
inline std::vector<u8> gpuowl6PrpSave(const Residue& product, u32 iteration, u32 block, u64 res64, u32 errors,
                                      bool pm1 = false) {
  const std::string header =
      fmt::format("OWL PRP {} {} {} {} {:016x} {}{}\n", pm1 ? 11 : 10, product.exponent(), iteration, block,
                  res64, errors, pm1 ? " 1000 1442 0 0 77" : "");
  return joined({asBytes(header), wordsOf(product)});
}

// `line` is all but the checksum.
inline std::string mfaktcSave(const std::string& line) {
  return fmt::format("{} {:08X}", line, crc32Of({asBytes(line)}));
}

// Balanced digits, the carry out of the last one going to the first.
inline std::vector<u8> gpuowl02Save(const Residue& residue, u32 iteration, u32 width, u32 height) {
  const u64 count = u64{2} * width * height;
  const auto start = [&](u64 index) { return (index * residue.exponent() + count - 1) / count; };
  std::vector<i32> digits(count);
  i32 carry = 0;
  for (u64 index = 0; index < count; ++index) {
    i32 digit = carry;
    const auto bits = static_cast<u32>(start(index + 1) - start(index));
    for (u32 bit = 0; bit < bits; ++bit)
      digit += mpz_tstbit(residue.value().get_mpz_t(), start(index) + bit) << bit;
    carry = 2 * digit > 1 << bits ? 1 : 0;
    const u64 pair = index / 2;
    digits[2 * (pair % height * width + pair / height) + index % 2] = digit - (carry << bits);
  }
  digits[0] += carry;
  std::vector<u8> data;
  u32 sum = 0;
  for (const i32 digit : digits) {
    appendLittleEndian(data, static_cast<u32>(digit), 4);
    sum += static_cast<u32>(digit);
  }
  return joined({data, asBytes(fmt::format("\nLL2 {} {} {} {} 0 {}\n", residue.exponent(), iteration, width,
                                           height, static_cast<i32>(sum)))});
}

inline std::vector<u8> cudaLucasSave(const Residue& residue, u32 iteration, u32 shift) {
  std::vector<u8> file = wordsOf(residue.shifted(shift));
  for (const u32 word : {residue.exponent(), 4096U, iteration + 1, shift, 11U, 12U, 13U, 0U, 0U})
    appendLittleEndian(file, word, 4);
  u32 crc = 0;
  for (const u8 byte : file) {
    crc ^= u32{byte} << 24;
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 0x80000000) != 0 ? crc << 1 ^ 0x04c11db7 : crc << 1;
  }
  return joined({file, littleEndian(crc)});
}

inline std::vector<u8> prime95Save(const Residue& residue, u32 iteration, u32 shift, u32 errorCode) {
  std::vector<u8> words = wordsOf(residue.shifted(shift));
  while (fromLittleEndian(Bytes(words).last(4)) == 0) words.resize(words.size() - 4);
  const std::vector<u8> summed = joined({littleEndian(errorCode), littleEndian(iteration + 2),
                                         littleEndian(shift), littleEndian(words.size() / 4), words});
  u64 sum = words.size() / 4;
  for (size_t offset = 0; offset < summed.size(); offset += 4)
    sum += fromLittleEndian(Bytes(summed).subspan(offset, 4));
  return joined({littleEndian(0x2c7330a8), littleEndian(1), littleEndian(0x3ff0000000000000, 8),
                 littleEndian(2), littleEndian(residue.exponent()), littleEndian(0xffffffff),
                 std::vector<u8>(20), littleEndian(sum), summed});
}

inline std::vector<u8> mlucasSave(const Residue& residue, u32 iteration, u32 shift) {
  const auto remainder = [&](u32 bits) {
    return littleEndian(Residue(bits, residue.value() % mersenneNumber(bits)).res64(), 5);
  };
  return joined({asBytes("\x01\x01"), littleEndian(iteration, 8), residue.bytes(),
                 littleEndian(residue.res64(), 8), remainder(35), remainder(36), littleEndian(4096, 3),
                 littleEndian(shift, 8)});
}

}  // namespace gpuowl
