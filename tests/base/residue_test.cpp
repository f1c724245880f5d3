#include "base/residue.h"

#include "support/catch.h"

namespace gpuowl {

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

}  // namespace gpuowl
