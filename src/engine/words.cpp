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

template <typename Stored>
void toWords(const Residue& value, std::span<Stored> words) {
  const mpz_srcptr number = value.value().get_mpz_t();
  WordSizes sizes(value.exponent(), words.size());
  u32 position = 0;
  i64 carry = 0;
  for (Stored& word : words) {
    const u32 size = sizes.next();
    const u64 bits = mpz_getlimbn(number, position / 64) >> position % 64 |
                     mpz_getlimbn(number, position / 64 + 1) << 1 << (63 - position % 64);
    const i64 unbalanced = static_cast<i64>(bits & ((u64{1} << size) - 1)) + carry;
    carry = (unbalanced + (i64{1} << (size - 1))) >> size;
    word = static_cast<Stored>(unbalanced - (carry << size)) * storedWordFactor;
    position += size;
  }
  words.front() += static_cast<Stored>(carry) * storedWordFactor;
}

template <typename Stored>
std::optional<Residue> fromWords(u32 exponent, std::span<const Stored> words) {
  constexpr Stored inverseOfFactor = -static_cast<Stored>(0x0101010101010101);
  constexpr Stored limit = Stored{1} << (8 * sizeof(Stored) - 9);
  mpz_class number;
  const mp_size_t limbCount = exponent / 64 + 1;
  mp_limb_t* limb = mpz_limbs_write(number.get_mpz_t(), limbCount);
  WordSizes sizes(exponent, words.size());
  u64 partial = 0;
  u32 filled = 0;
  i64 carry = 0;
  for (const Stored stored : words) {
    const Stored word = stored * inverseOfFactor;
    if (word + limit >= 2 * limit) return std::nullopt;
    const u32 size = sizes.next();
    carry += static_cast<std::make_signed_t<Stored>>(word);
    const u64 bits = carry & ((u64{1} << size) - 1);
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
  return Residue(exponent, std::move(number));
}

template void toWords(const Residue&, std::span<u32>);
template void toWords(const Residue&, std::span<u64>);
template std::optional<Residue> fromWords(u32, std::span<const u32>);
template std::optional<Residue> fromWords(u32, std::span<const u64>);

}  // namespace gpuowl
