// The exact channels: Bruun's factor tree modulo a prime q = k 2^16 - 1, in 32-bit integers.
//
// The roots of unity lie in GF(q^2), but only their traces s = 2 cos(angle) are used, which lie in GF(q). A
// node with m points holds the coefficients of z^-m to z^(m-1), a polynomial modulo z^m - c + z^-m. That is
//
//     (z^(m/2) - s + z^(-m/2)) (z^(m/2) + s + z^(-m/2)),  where s^2 = c + 2.
//
// So the quarters (A, B, C, D) become the children (B - D +- sA, C - A +- sD). The spine, z^m - z^-m, gives
// (B +- D, C +- A). The way back is the transpose, with the same table, and starts from a leaf's traces.
//
// Ranges are in units of 2^29, of which an int holds +-4. They hold for any q from 0.75 to 1.15.

#define CHANNEL(name) name##Modular

typedef int2 Point;
// s within +-q/2, and the nearest integer to s 2^32 / q.
typedef int2 Twiddle;

INLINE int primeOf(uint channel) { return channel == 0 ? FIRST_PRIME : SECOND_PRIME; }

INLINE Point fromSlot(Slot slot) { return as_int2(slot); }

// c + a s, by Shoup's method. The product lies between -e q and (1 + e) q, where e = |a| / 16.
INLINE int multiplyAddModular(int a, Twiddle s, int c, int q) {
  return multiplyAddLow(mul_hi(a, s.y), -q, multiplyAddLow(a, s.x, c));
}
INLINE int multiplyModular(int a, Twiddle s, int q) { return multiplyAddModular(a, s, 0, q); }

// Into [-0.45, 1.6] for the largest primes, and [-1, 1.75] for the smallest.
INLINE int reduce(int a, int q) { return multiplyAddLow(a >> 29, -q, a); }
// From [-2, 3.1] into [-1, 1].
INLINE int centre(int a, int q) { return multiplyAddLow((a + (1 << 28)) >> 29, -q, a); }

// x / 2^32 modulo q, within q/2 of the plain quotient. The inverse of q modulo 2^32 is -(q + 2).
INLINE int montgomery(long x, int q) { return multiplyAddLong((uint)x * (q + 2), q, x) >> 32; }

// The twiddle of the node `depth` levels below `node` that is number `block` there goes to 2^depth + block.
INLINE void loadTwiddles(Twiddle* twiddles, uint levels, uint node, uint channel, Table tables) {
  Table table = tables + MODULAR_TWIDDLES + channel * (LEAF_COUNT / 2);
  twiddles[1] = ((global const Twiddle*)table)[node];
  UNROLL for (uint pair = 1; pair < 1 << (levels - 1); ++pair) {
    const uint depth = 31 - clz(pair);
    const int4 both = as_int4((table + (node << depth))[pair - (1 << depth)]);
    twiddles[2 * pair] = both.lo;
    twiddles[2 * pair + 1] = both.hi;
  }
}

// Going down, all values of a node lie within 3.1 of 0 and 3.8 of each other. x is (A, C) and y is (B, D).
INLINE void down(Point* x, Point* y, Twiddle s, bool turned, uint channel) {
  const int q = primeOf(channel), e = reduce(y->x - y->y, q), f = reduce(x->y - x->x, q);
  *x = (Point)(multiplyAddModular(x->x, s, e, q), multiplyAddModular(y->y, s, f, q));
  *y = (Point)(e, f) - *x + (Point)(e, f);
}

// Going up, all lie within 2 of 0.
INLINE void up(Point* x, Point* y, Twiddle s, bool turned, uint channel) {
  const int q = primeOf(channel), e = reduce(x->x + y->x, q), f = reduce(x->y + y->y, q);
  const Point apart = *x - *y;
  *x = (Point)(multiplyAddModular(apart.x, s, -f, q), f);
  *y = (Point)(e, multiplyAddModular(apart.y, s, -e, q));
}

INLINE Point reduceBoth(Point a, int q) { return (Point)(reduce(a.x, q), reduce(a.y, q)); }

INLINE void downSpine(Point* x, Point* y, uint channel) {
  const Point middle = (Point)(y->x, x->y), ends = (Point)(y->y, x->x);
  *x = reduceBoth(middle + ends, primeOf(channel));
  *y = reduceBoth(middle - ends, primeOf(channel));
}

INLINE void upSpine(Point* x, Point* y, uint channel) {
  const Point middle = reduceBoth(*x + *y, primeOf(channel)), ends = reduceBoth(*x - *y, primeOf(channel));
  *x = (Point)(ends.y, middle.y);
  *y = (Point)(middle.x, ends.x);
}

INLINE Point asFactor(Point a, uint channel) {
  return (Point)(centre(a.x, primeOf(channel)), centre(a.y, primeOf(channel)));
}
INLINE Point difference(Point a, Point b, uint channel) { return asFactor(a - b, channel); }

INLINE int coefficient(const Point* leaf, uint index) {
  return index < LEAF ? leaf[index].x : leaf[index - LEAF].y;
}

// Adds coefficient k of the product. Two that are 2 LEAF apart have at most 18 terms, below 2^58 each.
INLINE long addTerms(long sum, const Point* a, const Point* b, bool squaring, uint k) {
  UNROLL for (uint i = 0; i < 2 * LEAF; ++i) {
    const uint j = k - i;
    if (j >= 2 * LEAF || (squaring && j < i)) continue;
    sum = multiplyAddLong(coefficient(a, i), coefficient(b, j) * (squaring && j > i ? 2 : 1), sum);
  }
  return sum;
}

// -c/2, with a quotient that is off by up to 3/4.
INLINE Twiddle negatedHalf(Twiddle c, int q) {
  const int quotient = (-c.y >> 1) ^ (int)((uint)c.x << 31);
  return (Twiddle)((int)(multiplyAddLong(quotient, q, 1L << 31) >> 32), quotient);
}

// With y = z^LEAF the product is a/y^2 + e/y + f + d y, and y + 1/y = c brings it down to e/y + f. The way
// back starts from the traces of that and of y times that, 2f + ce and 2e + cf, here times -2^-33. In the
// spine's leaf y - 1/y = 0 instead.
INLINE void multiplyLeaf(Point* v, const Point* factor, bool squaring, Twiddle parent, bool turned,
                         bool second, bool belowSpine, uint channel) {
  const int q = primeOf(channel);
  const Twiddle c = second ? -parent : parent, toTraces = negatedHalf(c, q);
  const int wideC = multiplyAddLow(c.y, -q, 0);  // c 2^32 modulo q
  const int sign = belowSpine && !second ? 0 : -1;
  Point own[LEAF];
  UNROLL for (uint i = 0; i < LEAF; ++i) own[i] = asFactor(v[i], channel);
  if (squaring) factor = own;
  UNROLL for (uint i = 0; i < LEAF; ++i) {
    const int a = montgomery(addTerms(0, own, factor, squaring, i), q);
    const int d = i + 1 < LEAF ? montgomery(addTerms(0, own, factor, squaring, 3 * LEAF + i), q) : 0;
    const int e =
        montgomery(addTerms((long)a * wideC, own, factor, squaring, LEAF + i), q) + (d ^ sign) - sign;
    const int f =
        montgomery(addTerms((long)d * wideC, own, factor, squaring, 2 * LEAF + i), q) + (a ^ sign) - sign;
    v[i] = (Point)(multiplyAddModular(f, toTraces, -reduce(e, q), q),
                   multiplyAddModular(e, toTraces, -reduce(f, q), q));
  }
}
