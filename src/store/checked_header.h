// The text with which every checkpoint begins: key=value lines in a fixed order, after one that gives the
// format's version and before one with their CRC-32 (docs/file-formats.md).
//
// A format lists its fields once, in a function that calls visit(key, value) for each.
#pragma once

#include <gmpxx.h>

#include <charconv>
#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"
#include "base/hash.h"

namespace gpuowl {

struct DamagedCheckpoint : RunError {
  using RunError::RunError;
};

constexpr size_t checkpointHeaderLimit = 65'536;
constexpr std::string_view headerCrcKey = "header-crc32";

struct HeaderFormat {
  std::string_view key;
  u32 version;
};

std::string fieldText(u64 number);
std::string fieldText(const std::string& hexDigits);
// A template, so that no integer is converted to match it.
std::string fieldText(const std::same_as<mpz_class> auto& number) { return number.get_str(); }
std::string fieldText(const std::vector<mpz_class>& numbers);

template <std::unsigned_integral Number>
bool parseField(std::string_view text, Number& number) {
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc() && end == last;
}
bool parseField(std::string_view text, bool& flag);
bool parseField(std::string_view text, std::string& hexDigits);
bool parseField(std::string_view text, mpz_class& number);
bool parseField(std::string_view text, std::vector<mpz_class>& numbers);

std::string checkedHeader(HeaderFormat format, auto listFields) {
  std::string header;
  const auto add = [&](std::string_view key, const auto& value) {
    header += std::string(key) + '=' + fieldText(value) + '\n';
  };
  add(format.key, format.version);
  listFields(add);
  add(headerCrcKey, crc32Of({asBytes(header)}));
  return header;
}

// Leaves `bytes` after the header. Throws InputError for a newer format, and otherwise DamagedCheckpoint.
void takeCheckedHeader(Bytes& bytes, HeaderFormat format, auto listFields) {
  const std::string_view whole = asText(bytes).substr(0, checkpointHeaderLimit);
  size_t taken = 0;
  const auto take = [&](std::string_view key, auto& value) {
    const size_t end = whole.find('\n', taken);
    const std::string_view line = whole.substr(taken, end - taken);
    if (end == std::string_view::npos || !line.starts_with(std::string(key) + '=') ||
        !parseField(line.substr(key.size() + 1), value)) {
      throw DamagedCheckpoint("its header has no valid '" + std::string(key) + "' line");
    }
    taken = end + 1;
  };
  u32 version = 0;
  take(format.key, version);
  if (version > format.version) {
    throw InputError("it has format version " + std::to_string(version) + ", which needs a newer gpuowl");
  }
  listFields(take);
  const u32 expectedCrc = crc32Of({bytes.first(taken)});
  u32 crc = 0;
  take(headerCrcKey, crc);
  if (crc != expectedCrc) throw DamagedCheckpoint("its header fails the checksum");
  bytes = bytes.subspan(taken);
}

}  // namespace gpuowl
