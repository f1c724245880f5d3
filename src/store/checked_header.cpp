#include "store/checked_header.h"

#include <algorithm>
#include <chrono>

namespace gpuowl {

namespace {

constexpr size_t trailerBytes = 4;

}  // namespace

std::string fieldText(u64 number) { return std::to_string(number); }

std::string fieldText(NumberType type) { return std::string(nameOf(type)); }

std::string fieldText(const std::string& word) { return word; }

std::string fieldText(const std::vector<mpz_class>& numbers) {
  std::string text;
  for (const mpz_class& number : numbers) text += (text.empty() ? "" : ",") + fieldText(number);
  return text;
}

bool parseField(std::string_view text, bool& flag) {
  flag = text == "1";
  return flag || text == "0";
}

bool parseField(std::string_view text, NumberType& type) {
  type = numberTypeNamed(text).value_or(type);
  return text == nameOf(type);
}

bool parseField(std::string_view text, std::string& word) {
  word = text;
  return std::ranges::all_of(text, [](char character) {
    const int lower = character | ' ';
    return (character >= '0' && character <= '9') || (lower >= 'a' && lower <= 'z');
  });
}

bool parseField(std::string_view text, mpz_class& number) {
  return text.find_first_not_of("0123456789") == std::string_view::npos &&
         number.set_str(std::string(text), 10) == 0;
}

bool parseField(std::string_view text, std::vector<mpz_class>& numbers) {
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find(','));
    if (!parseField(digits, numbers.emplace_back())) return false;
    text.remove_prefix(std::min(text.size(), digits.size() + 1));
  }
  return true;
}

HeaderLines takeHeaderLines(Bytes& bytes, HeaderFormat format) {
  const std::string_view whole = asText(bytes).substr(0, checkpointHeaderLimit);
  HeaderLines lines;
  for (size_t start = 0, end = 0; (end = whole.find('\n', start)) != std::string_view::npos;
       start = end + 1) {
    const std::string_view line = whole.substr(start, end - start);
    const std::string_view key = line.substr(0, line.find('='));
    const std::string_view value = line.substr(std::min(key.size() + 1, line.size()));
    if (start == 0 && (key != format.key || !parseField(value, lines.version) || lines.version == 0)) {
      throw DamagedCheckpoint("it does not begin with '" + std::string(format.key) + "' and a version");
    }
    if (lines.version > format.version) {
      throw InputError("it has format version " + std::to_string(lines.version) +
                       ", which needs a newer gpuowl");
    }
    if (key == headerCrcKey) {
      if (value != fieldText(crc32Of({bytes.first(start)})))
        throw DamagedCheckpoint("its header fails the checksum");
      bytes = bytes.subspan(end + 1);
      return lines;
    }
    lines.values.emplace(key, value);
  }
  throw DamagedCheckpoint("its header has no end");
}

std::vector<u8> withResidues(std::string_view header, const std::vector<const Residue*>& residues) {
  std::vector<u8> file(header.begin(), header.end());
  if (!residues.empty())
    file.reserve(file.size() + residuePartBytes(residues[0]->exponent(), residues.size()));
  for (const Residue* const residue : residues) {
    const std::vector<u8> bytes = residue->bytes();
    file.insert(file.end(), bytes.begin(), bytes.end());
  }
  appendLittleEndian(file, crc32Of({file}), trailerBytes);
  return file;
}

u64 residuePartBytes(u32 exponent, u64 count) { return count * Residue::byteCount(exponent) + trailerBytes; }

std::vector<Residue> takeResidues(Bytes file, Bytes rest, u32 exponent, u64 count) {
  if (rest.size() != residuePartBytes(exponent, count)) throw DamagedCheckpoint("its length is wrong");
  if (crc32Of({file.first(file.size() - trailerBytes)}) != fromLittleEndian(file.last(trailerBytes))) {
    throw DamagedCheckpoint("its data fails the checksum");
  }
  const size_t size = Residue::byteCount(exponent);
  std::vector<Residue> residues;
  residues.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    residues.push_back(Residue::fromBytes(exponent, rest.subspan(index * size, size)));
  }
  return residues;
}

u64 secondsSince1970() {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return static_cast<u64>(now.time_since_epoch().count());
}

}  // namespace gpuowl
