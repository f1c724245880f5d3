#include "base/residue.h"

#include "support/catch.h"

namespace gpuowl {

TEST_CASE("All 64 bits pass to GMP and back") {
  CHECK(toMpz(0) == 0);
  CHECK(toMpz(0xfedc'ba98'7654'3210) == mpz_class("fedcba9876543210", 16));
  CHECK(toU64(mpz_class("1fedcba9876543210", 16)) == 0xfedc'ba98'7654'3210);
}

TEST_CASE("residues are reduced like a division by 2^p-1") {
  const u32 exponent = GENERATE(2, 3, 61, 64, 127, 1009);
  const mpz_class modulus = mersenneNumber(exponent);
  const mpz_class large = Residue::random(3 * exponent, exponent).value();
  for (const mpz_class& value :
       std::vector<mpz_class>{0, -1, modulus, -modulus, modulus + 1, large, -large}) {
    CHECK(Residue(exponent, value).value() == (value % modulus + modulus) % modulus);
  }
}

TEST_CASE("bytes and shifts of a residue can be undone") {
  const u32 exponent = GENERATE(7, 64, 127, 1009);
  const Residue value = Residue::random(exponent, 1);
  CHECK(value.bytes().size() == (exponent + 7) / 8);
  CHECK(value.bytes()[0] == (value.res64() & 0xff));
  CHECK(Residue::fromBytes(exponent, value.bytes()) == value);
  for (const u32 bits : {0U, 1U, exponent - 1, exponent}) {
    CHECK(value.shifted(bits) == value * Residue::powerOfTwo(exponent, bits));
    CHECK(value.shifted(bits).unshifted(bits) == value);
  }
}

TEST_CASE("a short divisor has an inverse unless it shares a factor") {
  for (const u32 divisor : {1, 2, 9, 1'000'003}) {
    CHECK((Residue::inverseOf(1009, divisor).value() * Residue(1009, divisor)).value() == 1);
  }
  CHECK(!Residue::inverseOf(11, 3 * 23));
}

TEST_CASE("primes and powers agree with plain arithmetic") {
  for (const u32 prime : {2U, 3U, 65'537U, 4'294'967'291U}) CHECK(isPrime(prime));
  // The last three are strong pseudoprimes to the first few bases.
  for (const u32 composite : {0U, 1U, 4U, 2047U, 25'326'001U, 3'215'031'751U}) CHECK(!isPrime(composite));
  u64 shift = 1'000'000'006;
  for (u32 squarings = 0; squarings < 70; ++squarings, shift = shift * 2 % 1'000'000'007) {
    CHECK(shiftAfter(1'000'000'006, squarings, 1'000'000'007) == shift);
  }
}

}  // namespace gpuowl
