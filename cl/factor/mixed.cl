// Powers of two modulo q < 2^80, on the FP64 and the integer units at once.
//
// A squaring takes x to r = (x^2 + m q) / 2^32 - Q q, or to twice that. Montgomery's 32-bit m makes the
// division exact, and Barrett's rounded quotient Q, below 2^49, makes r small. Neither kind of unit
// computes all of r. Integers give its low word exactly, with one multiply-add for each product. Doubles
// give r / 2^32 to within 0.24, again with one for each product but the largest. Taking the low word from
// that estimate leaves an integer to within 0.5, and rounding finds it.
//
// x = 2^32 high + low has a signed low word. With N = q / 2^32 < 2^48:
//   |Q - exact| <= 0.5 + 3 Q / 2^53 <= 0.67, so |r| <= 0.67 q, |x| <= 1.34 q and Q <= 1.8 N;
//   the sums that are rounded stay below 3.3 N, and their errors add up to at most 0.24;
//   low^2 adds at most 0.25, so it is left out unless the result, and its error, is doubled.
// Doubles hold x's high part times 2^31, which makes low * high the cross term as it stands, and
// therefore hold the parts of r / 2^32 times 2^62.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

// Adding this rounds to an integer, which the sum's low word then holds modulo 2^32.
#define ROUNDER 0x1.8p52
#define SCALED_ROUNDER 0x1.8p83

typedef struct {
  uint low;
  uint high;          // modulo 2^32
  uint inverse;       // -1/q modulo 2^32
  double scaledLow;   // 2^30 low, taken as signed
  double scaledHigh;  // 2^62 high, one more if that is negative
  double quarter;     // q / 4, rounded
  double reciprocal;  // 2^-30 / q, rounded
} Modulus;

typedef struct {
  int low;
  uint twiceHigh;     // modulo 2^32
  double realLow;     // low
  double scaledHigh;  // 2^31 high
} Power;

INLINE Modulus makeModulus(Candidate q) {
  Modulus modulus;
  modulus.low = q.low;
  modulus.high = (uint)q.high;
  modulus.inverse = negatedInverse(q.low);
  modulus.scaledLow = 0x1p30 * as_int(q.low);
  modulus.scaledHigh = 0x1p62 * (q.high + (q.low >> 31));
  const double whole = modulus.scaledHigh + modulus.scaledLow;
  modulus.quarter = 0x1p-32 * whole;
  modulus.reciprocal = 1 / whole;
  return modulus;
}

// Reduces the number whose low word is `word`, and which 2^32 (large + small) estimates.
// `large` is an integer, so that subtracting the quotient's largest product from it is exact.
INLINE Power reduce(double large, double small, uint word, Modulus q, bool doubled) {
  const double rounded = fma(large + small, -q.reciprocal, ROUNDER);
  const double minusQuotient = rounded - ROUNDER;
  const double estimate = fma(minusQuotient, q.scaledHigh, large) + fma(minusQuotient, q.scaledLow, small);

  Power x;
  x.low = as_int((word + (uint)as_ulong(rounded) * q.low) << doubled);
  x.realLow = x.low;
  const double rest = fma(x.realLow, doubled ? -0x1p29 : -0x1p30, estimate);
  const double high = fma(rest, doubled ? 0x1p-30 : 0x1p-31, SCALED_ROUNDER);
  x.twiceHigh = 2 * (uint)as_ulong(high);
  x.scaledHigh = high - SCALED_ROUNDER;
  return x;
}

// 2^32 <= 2^exponent < 2^49 q.
INLINE Power powerOfTwo(uint exponent, Modulus q) {
  return reduce(as_double((ulong)(1023 + 30 + exponent) << 52), 0, 0, q, false);
}

INLINE Power square(Power x, Modulus q, bool doubled) {
  const ulong lowSquare = (long)x.low * x.low;
  const uint multiple = (uint)lowSquare * q.inverse;
  const uint word =
      (uint)(multiplyAddWide(multiple, q.low, lowSquare) >> 32) + multiple * q.high + x.twiceHigh * x.low;

  const double large = x.scaledHigh * x.scaledHigh;
  double small = fma(x.scaledHigh, x.scaledHigh, -large);
  small = fma(x.realLow, doubled ? fma(x.realLow, 0.25, x.scaledHigh) : x.scaledHigh, small);
  small = fma((double)multiple, q.quarter, small);
  return reduce(large, small, word, q, doubled);
}

// After a squaring without doubling |x| < q - 2, so only 2 itself is 2 modulo q.
INLINE uint remainderWord(Power x, Modulus q) { return as_uint(x.low); }
