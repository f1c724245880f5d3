// What all our saved files are made of (docs/file-formats.md): key=value lines, between one that gives the
// format's version and one with their CRC-32; then, in some formats, residues and a CRC-32 of it all.
//
// A format lists its fields once, in a function that calls visit(key, value) for each. A field that a later
// version adds is visit(key, value, version), and keeps its default when an older file is read.
#pragma once

#include <charconv>
#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "base/hash.h"
#include "base/residue.h"
#include "engine/transform.h"

namespace gpuowl {

struct DamagedCheckpoint : RunError {
  using RunError::RunError;
};

constexpr size_t checkpointHeaderLimit = 65'536;
constexpr std::string_view headerCrcKey = "header-crc32";

struct HeaderFormat {
  std::string_view key;
  u32 version;  // the one that is written; all from 1 on are read
};

std::string fieldText(u64 number);
std::string fieldText(NumberType type);
// Letters and digits only.
std::string fieldText(const std::string& word);
// A template, so that no integer is converted to match it.
std::string fieldText(const std::same_as<mpz_class> auto& number) { return number.get_str(); }
std::string fieldText(const std::vector<mpz_class>& numbers);
template <class Value>
std::string fieldText(const std::optional<Value>& value) {
  return value ? fieldText(*value) : "";
}

template <std::unsigned_integral Number>
bool parseField(std::string_view text, Number& number) {
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc() && end == last;
}
bool parseField(std::string_view text, bool& flag);
bool parseField(std::string_view text, NumberType& type);
bool parseField(std::string_view text, std::string& word);
bool parseField(std::string_view text, mpz_class& number);
bool parseField(std::string_view text, std::vector<mpz_class>& numbers);
template <class Value>
bool parseField(std::string_view text, std::optional<Value>& value) {
  return text.empty() || parseField(text, value.emplace());
}

std::string checkedHeader(HeaderFormat format, auto listFields) {
  std::string header;
  const auto add = [&](std::string_view key, const auto& value, u32 /*since*/ = 1) {
    header += std::string(key) + '=' + fieldText(value) + '\n';
  };
  add(format.key, format.version);
  listFields(add);
  add(headerCrcKey, crc32Of({asBytes(header)}));
  return header;
}

struct HeaderLines {
  u32 version = 0;
  std::map<std::string_view, std::string_view> values;
};

// Both leave `bytes` after the header, and throw InputError for a newer format and otherwise
// DamagedCheckpoint. The second returns the file's version.
HeaderLines takeHeaderLines(Bytes& bytes, HeaderFormat format);
u32 takeCheckedHeader(Bytes& bytes, HeaderFormat format, auto listFields) {
  const HeaderLines lines = takeHeaderLines(bytes, format);
  listFields([&](std::string_view key, auto& value, u32 since = 1) {
    const auto line = lines.values.find(key);
    if (since <= lines.version && (line == lines.values.end() || !parseField(line->second, value))) {
      throw DamagedCheckpoint("its header has no valid '" + std::string(key) + "' line");
    }
  });
  return lines.version;
}

// A whole file: the header, the residues, and a CRC-32.
std::vector<u8> withResidues(std::string_view header, const std::vector<const Residue*>& residues);
// The size of what follows the header in such a file.
u64 residuePartBytes(u32 exponent, u64 count);
// The residues of such a file, of which `rest` is the part after the header. Throws DamagedCheckpoint.
std::vector<Residue> takeResidues(Bytes file, Bytes rest, u32 exponent, u64 count);

// For a header's time of saving.
u64 secondsSince1970();

}  // namespace gpuowl
