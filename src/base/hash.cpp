#include "base/hash.h"

#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/sha3.h>
#include <zlib.h>

namespace gpuowl {

u32 crc32Of(std::initializer_list<Bytes> parts) {
  uLong crc = 0;
  for (const Bytes part : parts) {
    // zlib takes a null pointer as a request to start again.
    if (!part.empty()) crc = crc32_z(crc, part.data(), part.size());
  }
  return static_cast<u32>(crc);
}

Sha3Digest sha3Of(std::initializer_list<Bytes> parts) {
  sha3_256_ctx context = {};
  sha3_256_init(&context);
  for (const Bytes part : parts) sha3_256_update(&context, part.size(), part.data());
  Sha3Digest digest = {};
  sha3_256_digest(&context, digest.size(), digest.data());
  return digest;
}

std::string md5Of(std::initializer_list<Bytes> parts) {
  md5_ctx context = {};
  md5_init(&context);
  for (const Bytes part : parts) md5_update(&context, part.size(), part.data());
  std::array<u8, MD5_DIGEST_SIZE> digest = {};
  md5_digest(&context, digest.size(), digest.data());
  return hexOf(digest);
}

std::string hexOf(Bytes bytes) {
  std::string text(BASE16_ENCODE_LENGTH(bytes.size()), '\0');
  base16_encode_update(text.data(), bytes.size(), bytes.data());
  return text;
}

}  // namespace gpuowl
