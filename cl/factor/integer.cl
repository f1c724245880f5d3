// Powers of two modulo q in integers alone: Montgomery's squaring on LIMBS limbs of 30 bits.
//
// With R = 2^(30 LIMBS), a squaring takes x to x^2 / R or 2 x^2 / R. For q < R / 8 that keeps x below 2 q
// without a subtraction. The two spare bits of each limb let a whole column of products add up in 64 bits,
// so a product is one multiply-add and needs no carry flag.

#define LIMB_BITS 30
#define LIMB_MASK ((1u << LIMB_BITS) - 1)

typedef struct {
  uint limb[LIMBS];
  uint inverse;  // -1/q modulo 2^32
} Modulus;

typedef struct {
  uint limb[LIMBS];
} Power;

INLINE Modulus makeModulus(Candidate q) {
  Modulus modulus;
  modulus.limb[0] = q.low & LIMB_MASK;
  modulus.limb[1] = (q.low >> LIMB_BITS | (uint)q.high << (32 - LIMB_BITS)) & LIMB_MASK;
#pragma unroll
  for (int i = 2; i < LIMBS; ++i) modulus.limb[i] = (uint)(q.high >> (LIMB_BITS * i - 32)) & LIMB_MASK;
  modulus.inverse = negatedInverse(q.low);
  return modulus;
}

// The exponent is at most half of R's, so that the first squaring brings x below 2 q.
INLINE Power powerOfTwo(uint exponent, Modulus q) {
  Power x;
#pragma unroll
  for (uint i = 0; i < LIMBS; ++i) x.limb[i] = exponent / LIMB_BITS == i ? 1u << exponent % LIMB_BITS : 0;
  return x;
}

INLINE Power square(Power x, Modulus q, bool doubled) {
  Power result;
  uint multiple[LIMBS];  // of q, which clears the low limbs
  ulong sum = 0;         // below 13 * 2^60
#pragma unroll
  for (int column = 0; column < 2 * LIMBS - 1; ++column) {
#pragma unroll
    for (int i = 0; i < LIMBS; ++i) {
      const int j = column - i;
      if (j < 0 || j >= LIMBS) continue;
      if (i <= j) sum = multiplyAddWide(x.limb[i] << (doubled + (i < j)), x.limb[j], sum);
      if (j > 0) sum = multiplyAddWide(multiple[i], q.limb[j], sum);
    }
    if (column < LIMBS) {
      multiple[column] = (uint)sum * q.inverse & LIMB_MASK;
      sum = multiplyAddWide(multiple[column], q.limb[0], sum);
    } else {
      result.limb[column - LIMBS] = (uint)sum & LIMB_MASK;
    }
    sum >>= LIMB_BITS;
  }
  result.limb[LIMBS - 1] = (uint)sum;
  return result;
}

// The low word of x or of x - q, whichever shows that x is 2 modulo q.
INLINE uint remainderWord(Power x, Modulus q) {
  const uint word = x.limb[0] | x.limb[1] << LIMB_BITS;
  return word - (q.limb[0] | q.limb[1] << LIMB_BITS) == 2 ? 2 : word;
}
