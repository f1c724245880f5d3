// The checksums and digests that the file formats use. Each covers its parts one after another.
#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "base/bytes.h"

namespace gpuowl {

using Sha3Digest = std::array<u8, 32>;

// zlib's CRC-32.
u32 crc32Of(std::initializer_list<Bytes> parts);
// SHA3-256.
Sha3Digest sha3Of(std::initializer_list<Bytes> parts);
// MD5, as hexOf() writes it.
std::string md5Of(std::initializer_list<Bytes> parts);

// Two lower-case digits a byte, in order.
std::string hexOf(Bytes bytes);

}  // namespace gpuowl
