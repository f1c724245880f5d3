// Text as bytes and back, and the little-endian integers of binary files.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/integers.h"

namespace gpuowl {

using Bytes = std::span<const u8>;

inline Bytes asBytes(std::string_view text) {
  return {reinterpret_cast<const u8*>(text.data()), text.size()};
}

inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The value of at most 8 bytes.
inline u64 fromLittleEndian(Bytes bytes) {
  u64 value = 0;
  for (size_t index = bytes.size(); index > 0; --index) value = value << 8 | bytes[index - 1];
  return value;
}

inline void appendLittleEndian(std::vector<u8>& bytes, u64 value, size_t byteCount) {
  for (size_t index = 0; index < byteCount; ++index, value >>= 8) bytes.push_back(static_cast<u8>(value));
}

}  // namespace gpuowl
