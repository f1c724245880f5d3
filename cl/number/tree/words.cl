// From the channels to a word and its carry, and from a word to the channels.
//
// The residues give the product x modulo Q, the product of the primes, as some r below 3Q in size. The
// floating point gives x/Q roughly, so x = r + nQ, where n is the nearest integer to x/Q - r/Q. Its distance
// from that integer is this transform's round-off error. A wrong residue makes it random, so the primes are
// checked too.

// x = low + multiple * Q.
typedef struct {
  long low;
  int multiple;
} Product;

// The largest round-off error, and bits that are set once a number is out of range.
typedef struct {
  float error;
  uint excess;
} Health;

// Adding it rounds a number below 2^22 in size, and leaves that in the low bits.
#define BIAS 0x1.8p23f

// The weights have divided each residue by the other prime, and the floating point by Q.
INLINE Product join(const int* residues, float value, float weight, Health* health) {
  const long low = multiplyAddLong(residues[0], SECOND_PRIME, (long)residues[1] * FIRST_PRIME);
  const float multiple =
      fma(value, weight, (int)(low >> 32) * (-0x1p32f / (float)FIRST_PRIME / (float)SECOND_PRIME));
  const float biased = multiple + BIAS;
  health->error = fmax(health->error, fabs(multiple - (biased - BIAS)));
  health->excess |= as_uint(biased) ^ as_uint(0x1p23f);
  return (Product){low, as_int(biased) - as_int(BIAS)};
}

INLINE uint asReported(Health health) {
  return health.excess >> 23 != 0 ? NOT_A_NUMBER : (as_uint(health.error) >> 3) + ((1023 - 127) << 20);
}

// In units of 64, which brings a word below 2^37 into an int. The bits lost are fewer than rounding loses.
INLINE float toReal(long word) { return (int)(word >> 6); }

// Within 0.51 q of 0. The bits of BIAS end in 22 zeros, so times q they are their own negative.
INLINE int toResidue(long word, float real, int q) {
  return multiplyAddLow(as_int(fma(real, 64.f / q, BIAS)), -q, (uint)word - as_uint(BIAS));
}

// sum + a * b modulo 2^64, for b = b.x + 2^32 b.y.
INLINE long addLongProduct(long sum, int a, int2 b) {
  const int2 halves = as_int2(multiplyAddLong(a, b.x, sum));
  return as_long((int2)(halves.x, multiplyAddLow(a, b.y, halves.y)));
}

// Splits off a balanced word of `size` bits, and returns the rest.
INLINE long splitLong(long value, long* word, uint size) {
  *word = (long)((ulong)value << (64 - size)) >> (64 - size);
  return (value - *word) >> size;
}

INLINE uint smallSize(Modulus modulus) { return (uint)modulus.exponent / WORDS; }

// Adds the carry, splits off a word and returns the next carry. The modulus has Q in two parts: its bits
// within the larger word size, and those above.
INLINE long splitProduct(Product product, long carry, long* word, Modulus modulus, bool large) {
  const long low = addLongProduct(product.low + carry, product.multiple, as_int2(modulus.forSplitting.x));
  return addLongProduct(splitLong(low, word, smallSize(modulus) + large), product.multiple * (large ? 1 : 2),
                        as_int2(modulus.forSplitting.y));
}

// A carry must fit the 48 bits that it travels in.
INLINE void checkCarry(long carry, Health* health) {
  health->excess |= ((uint)(carry >> 32) + 0x8000) >> 16 != 0 ? ~0u : 0;
}
