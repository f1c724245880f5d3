// Weights, rounding and carries in doubles.
//
// All of it stays in floating point. An integer below 2^51 in size is "biased" when BIAS has been
// added: that sum has no bits for a fraction, so forming it rounds.

#define BIAS 0x1.8p52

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
  const ulong bits = large ? modulus.forSplitting.y : modulus.forSplitting.x;
  const double splitter = fromHalves(bits >> 32, SHORT_WORDS ? 0 : bits);  // BIAS * (2^size - 1)
  const double high = biased + splitter;                                   // (BIAS + carry) * 2^size
  *word = biased - (high - splitter);
  return withExponent(high, 52);
}

// Unweights and rounds a word, adding the biased carry. `error` keeps the upper half of the largest
// rounding error.
INLINE double roundWord(double value, double unweight, double carry, uint* error) {
  const double biased = fma(value, unweight, carry);
#ifndef NO_ERR
  *error = largerHighHalf(*error, fma(value, unweight, carry - biased));
#endif
  return biased;
}

// Adds the biased carry from the previous run. It is passed on CARRY_DEPTH times; what is left then
// is small enough to stay in a word (see carryDepth() in src/engine/double/fft_source.h).
INLINE void addCarry(double* words, double carry, Modulus modulus, uint phase) {
  UNROLL for (uint i = 0; i < CARRY_DEPTH; ++i) {
    carry = split(words[i] + carry, words + i, modulus, isLarge(modulus, phase, i));
  }
  words[CARRY_DEPTH] += carry - BIAS;
}

// Triples a run, and returns its biased carry, which was `carry`. The product itself could outgrow BIAS.
INLINE double tripleRun(double* words, double carry, Modulus modulus, uint phase) {
  double extra = BIAS;
  UNROLL for (uint i = 0; i < RUN_WORDS; ++i) {
    extra = split(fma(words[i], 3, extra), words + i, modulus, isLarge(modulus, phase, i));
  }
  return fma(carry - BIAS, 3, extra);
}
