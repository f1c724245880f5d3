// The number type of the transforms. The layers above use these functions, never operators.

typedef double2 Complex;

// A root of unity e^(-i * angle) held as (cos angle, tan angle). Multiplying by it is a
// tilt of two multiply-adds and a scale, which rides for free in the additions of a butterfly.
typedef double2 Twiddle;

typedef global const double2* restrict Table;

#define FORWARD 1
#define INVERSE (-1)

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

INLINE Complex multiply(Complex a, Complex b) { return addScaled(scale(quarterTurn(b), -a.y), b, a.x); }

INLINE Complex multiplyAdd(Complex a, Complex b, Complex c) {
  return addScaled(addScaled(c, quarterTurn(b), -a.y), b, a.x);
}

// For a condition that differs between threads: one integer operation instead of a selection.
INLINE Complex conjugateIf(Complex a, bool condition) {
  return (Complex)(a.x, fromHalves(highHalf(a.y) ^ (uint)condition << 31, lowHalf(a.y)));
}
