// Small transforms held in one thread's registers, for any radix whose prime factors are at most 13.
//
// A twisted transform multiplies point j by w^j first. Rather than as a separate step, that happens
// in one level for each prime factor, whose twiddles w^(stride * j) * root(block * j, blocks * factor)
// come from a table (src/engine/butterfly.h has the levels and the twiddles' order). Sixteen points then take
// 8 twiddles and 192 operations. Without a twist, the twiddles are constants.
//
// Every argument but the data is a compile-time constant once the functions are inlined.

#define MOST_PAIRS 6

// For the angle 2 pi * numerator / denominator: (cos, tan, sin, sin / sin(2 pi / denominator)).
constant double4 unitRoots[] = {UNIT_ROOTS};

INLINE double4 unitRoot(uint numerator, uint denominator) {
  return unitRoots[denominator * (denominator - 1) / 2 + numerator % denominator];
}

// a * e^(-2 pi i * numerator / denominator), with whole half and quarter turns taken for free.
INLINE Complex timesUnitRoot(Complex a, uint numerator, uint denominator) {
  const uint parts = denominator % 4 == 0 ? 4 : denominator % 2 == 0 ? 2 : 1;
  const uint rest = numerator % (denominator / parts);
  const uint quarters = numerator / (denominator / parts) * (4 / parts);
  if (rest != 0) a = multiply(a, conjugate(unitRoot(rest, denominator).xz));
  if (quarters & 1) a = quarterTurn(a);
  return quarters & 2 ? negate(a) : a;
}

// a + b * factor, where the factor is known to be 1 unless `scaled`.
INLINE Complex addIfScaled(Complex a, Complex b, double factor, bool scaled) {
  return scaled ? addScaled(a, b, factor) : add(a, b);
}

// If `scaled`, transforms x[0] and the points x[j] * scales[j].
INLINE void primeTransform(Complex* x, const double* scales, bool scaled, uint prime) {
  const Complex first = x[0];
  if (prime == 2) {
    x[0] = addIfScaled(first, x[1], scales[1], scaled);
    x[1] = addIfScaled(first, negate(x[1]), scales[1], scaled);
    return;
  }
  const uint pairs = prime / 2;
  Complex sums[MOST_PAIRS + 1], differences[MOST_PAIRS + 1];
  UNROLL for (uint j = 1; j <= pairs; ++j) {
    const Complex near = scaled ? scale(x[j], scales[j]) : x[j], far = x[prime - j];
    sums[j] = addIfScaled(near, far, scales[prime - j], scaled);
    differences[j] = quarterTurn(addIfScaled(near, negate(far), scales[prime - j], scaled));
    x[0] = add(x[0], sums[j]);
  }
  UNROLL for (uint k = 1; k <= pairs; ++k) {
    // The sines are taken relative to the first, so the term whose ratio is 1 or -1 starts their sum.
    Complex even = first, odd;
    UNROLL for (uint j = 1; j <= pairs; ++j) {
      even = addScaled(even, sums[j], unitRoot(j * k, prime).x);
      if (j * k % prime == 1) odd = differences[j];
      if (j * k % prime == prime - 1) odd = negate(differences[j]);
    }
    UNROLL for (uint j = 1; j <= pairs; ++j) {
      if (j * k % prime != 1 && j * k % prime != prime - 1) {
        odd = addScaled(odd, differences[j], unitRoot(j * k, prime).w);
      }
    }
    x[k] = addScaled(even, odd, unitRoot(1, prime).z);
    x[prime - k] = addScaled(even, odd, -unitRoot(1, prime).z);
  }
}

// `blocks` is the product of the factors already done. Of them `distinct` have twiddles of their own, and
// the others the same ones a quarter turn on.
INLINE void transformLevel(Complex* v, uint radix, uint factor, uint blocks, uint distinct, bool twisted,
                           const Twiddle* twiddles) {
  const uint stride = radix / blocks / factor;
  Complex result[LARGEST_RADIX];
  UNROLL for (uint butterfly = 0; butterfly < radix / factor; ++butterfly) {
    const uint block = butterfly / stride, low = butterfly % stride, shared = block % distinct;
    const bool scaled = twisted || shared != 0;
    Complex x[2 * MOST_PAIRS + 1];
    double scales[2 * MOST_PAIRS + 1];
    UNROLL for (uint j = 0; j < factor; ++j) {
      x[j] = v[(block * factor + j) * stride + low];
      scales[j] = 1;
      if (j != 0 && scaled) {
        const Twiddle twiddle =
            twisted ? twiddles[shared * (factor - 1) + j - 1] : unitRoot(shared * j, blocks * factor).xy;
        x[j] = tilt(x[j], twiddle);
        scales[j] = twiddle.x;
      }
      if (j != 0 && block != shared) x[j] = quarterTurn(x[j]);
    }
    primeTransform(x, scales, scaled, factor);
    UNROLL for (uint j = 0; j < factor; ++j) result[j * (radix / factor) + butterfly] = x[j];
  }
  UNROLL for (uint i = 0; i < radix; ++i) v[i] = result[i];
}

// A function for each transform in the preamble's list, from its levels.
#define LEVEL(radix, twisted, factor, blocks, distinct, firstTwiddle) \
  transformLevel(v, radix, factor, blocks, distinct, twisted, twiddles + firstTwiddle);
#define DEFINE_TRANSFORM(radix, twisted, levels) \
  INLINE void transform_##radix##_##twisted(Complex* v, const Twiddle* twiddles) { levels }
TRANSFORMS(DEFINE_TRANSFORM)

// TRANSFORM(radix, twisted)(v, twiddles) works in natural order, and reads `twiddles` only if twisted.
#define TRANSFORM(radix, twisted) TRANSFORM_NAME(radix, twisted)
#define TRANSFORM_NAME(radix, twisted) transform_##radix##_##twisted

// The inverse is the forward transform with the real and imaginary parts swapped before and after.
INLINE void swapIfInverse(Complex* v, uint count, int direction) {
  UNROLL for (uint i = 0; i < count; ++i) v[i] = direction == INVERSE ? swapParts(v[i]) : v[i];
}

// Tables hold the same entry of every twist side by side, so that neighbouring threads load neighbours.
INLINE void loadTwiddles(Twiddle* twiddles, uint count, Table table, uint spacing) {
  UNROLL for (uint i = 0; i < count; ++i) twiddles[i] = loadPair(table + i * spacing);
}
