#include "engine/words.h"

#include <utility>

namespace gpuowl {

namespace {

class WordSizes {
 public:
  WordSizes(u32 exponent, size_t length)
      : length_(static_cast<i32>(length)),
        small_(exponent / length_),
        step_(static_cast<i32>(exponent % length_)) {}

  u32 next() {
    phase_ -= step_;
    const i32 large = phase_ >> 31;  // -1 or 0: no branch, since the pattern is hard to predict
    phase_ += large & length_;
    return small_ - large;
  }

 private:
  i32 length_;
  u32 small_;
  i32 step_;
  i32 phase_ = 0;
};

}  // namespace

void toWords(const Residue& value, std::span<i32> words) {
  const mpz_srcptr number = value.value().get_mpz_t();
  WordSizes sizes(value.exponent(), words.size());
  u32 position = 0;
  i32 carry = 0;
  for (i32& word : words) {
    const u32 size = sizes.next();
    const u64 bits = mpz_getlimbn(number, position / 64) >> position % 64 |
                     mpz_getlimbn(number, position / 64 + 1) << 1 << (63 - position % 64);
    const i32 unbalanced = static_cast<i32>(bits & ((1U << size) - 1)) + carry;
    carry = (unbalanced + (1 << (size - 1))) >> size;
    word = unbalanced - (carry << size);
    position += size;
  }
  words.front() += carry;
}

Residue fromWords(u32 exponent, std::span<const i32> words) {
  mpz_class number;
  const mp_size_t limbCount = exponent / 64 + 1;
  mp_limb_t* limb = mpz_limbs_write(number.get_mpz_t(), limbCount);
  WordSizes sizes(exponent, words.size());
  u64 partial = 0;
  u32 filled = 0;
  i64 carry = 0;
  for (const i32 word : words) {
    const u32 size = sizes.next();
    carry += word;
    const u64 bits = carry & ((1U << size) - 1);
    carry >>= size;
    *limb = partial |= bits << filled;
    filled += size;
    const bool full = filled >= 64;
    filled %= 64;
    limb += full ? 1 : 0;
    partial = full ? bits >> (size - filled) : partial;
  }
  *limb = partial;
  mpz_limbs_finish(number.get_mpz_t(), limbCount);
  number += static_cast<double>(carry);  // 2^p is 1
  return {exponent, std::move(number)};
}

}  // namespace gpuowl
