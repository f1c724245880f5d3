// The words of the irrational-base weighted transform: their sizes, weights, rounding and carries.
//
// Word j starts at bit ceil(p j / WORDS). Its phase is (-p j mod WORDS) / WORDS and its weight 2^phase.
// It has the larger of the two sizes if its phase is below (p mod WORDS) / WORDS.
//
// All of it stays in floating point. An integer below 2^51 in size is "biased" when BIAS has been
// added: that sum has no bits for a fraction, so forming it rounds. A run is the RUN_WORDS consecutive
// words that one thread holds of one row of a tile.

#define RUN_WORDS (2 * TILE)
#define BIAS 0x1.8p52

// What depends on the exponent; the host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  ulong phaseStep;                // floor(2^64 * (p mod WORDS) / WORDS)
  double smallSplit, largeSplit;  // BIAS * (2^size - 1) for the two word sizes
  ulong exponent;
} Modulus;

// Kernels take their structures as vectors: NVIDIA's compiler reads a structure argument from the wrong
// address space once it is passed on to a function.
INLINE Modulus asModulus(ulong4 bits) {
  return (Modulus){bits.s0, as_double(bits.s1), as_double(bits.s2), bits.s3};
}

// The phase in units of 2^-32, plus half the distance between phases. That half, at least 32 units,
// outweighs the truncation here and in the 16 steps of the longest run, so every comparison is exact.
INLINE uint runPhase(Modulus modulus, uint word) {
  return 0x80000000u / WORDS - (uint)(word * modulus.phaseStep >> 32);
}

INLINE bool isLarge(Modulus modulus, uint phaseOfRun, uint offset) {
  const uint step = modulus.phaseStep >> 32;
  return phaseOfRun - offset * step < step;
}

INLINE double withExponent(double x, int exponent) {
  return fromHalves(maskAndSet(highHalf(x), 0xfffff, (1023 + exponent) << 20), lowHalf(x));
}

// Phases add modulo 1, so a weight is the product of its row's and its column's, brought into [1, 2);
// an inverse weight is brought into [1/2, 1). Only word 0 has a weight at an end of those ranges. Both
// then take the scale of handover.cl.
INLINE double weight(double ofRow, double ofColumn) {
  return withExponent(ofRow * ofColumn, WEIGHT_EXPONENT);
}
INLINE double inverseWeight(double ofRow, double ofColumn) {
  return withExponent(ofRow * ofColumn, INVERSE_WEIGHT_EXPONENT - 1);
}

// Splits a biased integer into a balanced word and the biased carry, which is returned.
INLINE double split(double biased, double* word, Modulus modulus, bool large) {
  const double splitter = large ? modulus.largeSplit : modulus.smallSplit;
  const double high = biased + splitter;  // (BIAS + carry) * 2^size
  *word = biased - (high - splitter);
  return withExponent(high, 52);
}

// Unweights and rounds a word, adding the biased carry. `error` keeps the upper half of the largest
// rounding error, which compares like the number itself and puts NaN on top.
INLINE double roundWord(double value, double unweight, double carry, uint* error) {
  const double biased = fma(value, unweight, carry);
#ifndef NO_ERR
  *error = max(*error, highHalf(fma(value, unweight, carry - biased)) & 0x7fffffff);
#endif
  return biased;
}

// Adds the biased carry from the previous run. It is passed on CARRY_DEPTH times; what is left then
// is small enough to stay in a word (see carryDepth() in src/engine/words.h).
INLINE void absorbCarry(double* words, double carry, Modulus modulus, uint phase) {
  UNROLL for (uint i = 0; i < CARRY_DEPTH; ++i) {
    carry = split(words[i] + carry, words + i, modulus, isLarge(modulus, phase, i));
  }
  words[CARRY_DEPTH] += carry - BIAS;
}

// Where Lucas-Lehmer subtracts its 2: shift * WORDS = word * p + remainder. Word WORDS is nowhere.
typedef struct {
  uint word, remainder;
} Shift;

INLINE Shift doubled(Shift shift, Modulus modulus) {
  if (shift.word == WORDS) return shift;
  const uint exponent = modulus.exponent, over = 2 * shift.remainder >= exponent;
  return (Shift){(2 * shift.word + over) % WORDS, 2 * shift.remainder - over * exponent};
}

INLINE double shiftedTwo(Shift shift) { return 2 << shift.remainder / WORDS; }
