#include "engine/words.h"

#include <algorithm>
#include <future>
#include <utility>

namespace gpuowl {

namespace {

class WordSizes {
 public:
  WordSizes(u32 exponent, size_t length, size_t first = 0)
      : length_(static_cast<i32>(length)),
        small_(exponent / length_),
        step_(static_cast<i32>(exponent % length_)),
        phase_(static_cast<i32>((length - first * exponent % length) % length)) {}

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
  i32 phase_;
};

// A word lends its top bit to the next, and the last to the first, so no carry runs on.
template <typename Stored>
void toSomeWords(const Residue& value, std::span<Stored> words, size_t first, size_t end) {
  const mpz_srcptr number = value.value().get_mpz_t();
  const u32 exponent = value.exponent();
  WordSizes sizes(exponent, words.size(), first);
  auto position = static_cast<u32>(divideUp(u64{first} * exponent, words.size()));
  u64 lent = mpz_tstbit(number, (position != 0 ? position : exponent) - 1);
  for (Stored& word : words.subspan(first, end - first)) {
    const u32 size = sizes.next();
    const u64 bits = mpz_getlimbn(number, position / 64) >> position % 64 |
                     mpz_getlimbn(number, position / 64 + 1) << 1 << (63 - position % 64);
    const i64 balanced = static_cast<i64>(bits << (64 - size)) >> (64 - size);
    word = static_cast<Stored>(balanced + std::exchange(lent, balanced < 0 ? 1 : 0)) * storedWordFactor;
    position += size;
  }
}

}  // namespace

template <typename Stored>
void toWords(const Residue& value, std::span<Stored> words) {
  // A proof writes a thousand residues, and the device waits for each.
  const size_t parts = std::clamp<size_t>(words.size() >> 20, 1, 4);
  std::vector<std::future<void>> others;
  const auto convert = [&](size_t part) {
    toSomeWords(value, words, words.size() * part / parts, words.size() * (part + 1) / parts);
  };
  for (size_t part = 1; part < parts; ++part) others.push_back(std::async(std::launch::async, convert, part));
  convert(0);
  for (std::future<void>& other : others) other.get();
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
