// The number type of the transforms. The layers above use these functions, never operators.

typedef double2 Complex;

// A root of unity e^(-i * angle) held as (cos angle, tan angle). Multiplying by it is a
// tilt of two multiply-adds and a scale, which rides for free in the additions of a butterfly.
typedef double2 Twiddle;

typedef global const double2* restrict Table;

INLINE Complex add(Complex a, Complex b) { return a + b; }
INLINE Complex subtract(Complex a, Complex b) { return a - b; }
INLINE Complex negate(Complex a) { return -a; }
INLINE Complex scale(Complex a, double factor) { return a * factor; }
INLINE Complex swapParts(Complex a) { return a.yx; }
INLINE Complex conjugate(Complex a) { return (Complex)(a.x, -a.y); }

INLINE Complex addScaled(Complex a, Complex b, double factor) {
  return (Complex)(fma(b.x, factor, a.x), fma(b.y, factor, a.y));
}

// Times -i.
INLINE Complex quarterTurn(Complex a) { return (Complex)(a.y, -a.x); }

INLINE Complex tilt(Complex a, Twiddle twiddle) { return addScaled(a, quarterTurn(a), twiddle.y); }

// a.x * ofReal + a.y * ofImaginary: a product, or one with a conjugation before or after it.
INLINE Complex combine(Complex a, Complex ofReal, Complex ofImaginary) {
  return addScaled(scale(ofImaginary, a.y), ofReal, a.x);
}

INLINE Complex timesI(Complex a) { return negate(quarterTurn(a)); }
INLINE Complex multiply(Complex a, Complex b) { return combine(a, b, timesI(b)); }

INLINE Complex multiplyAdd(Complex a, Complex b, Complex c) {
  return addScaled(addScaled(c, timesI(b), a.y), b, a.x);
}

// A sign of -1 conjugates and 1 does not, for a choice that differs between threads. A product would
// take the FP64 unit, which is the busiest.
INLINE Complex conjugateBy(Complex a, double sign) {
  return (Complex)(a.x, fromHalves(highHalf(a.y) ^ (highHalf(sign) & 0x80000000u), lowHalf(a.y)));
}
