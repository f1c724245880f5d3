// The channel in FP32. It only has to tell which multiple of the primes' product to add, and so gives 10 bits
// a word for half the time of a third prime, which would give 15.
//
// A point is a complex number, and a node with m of them is a polynomial modulo z^m - t^2. Its halves x and y
// become the children x +- t y. A node of the spine holds 2m real coefficients modulo z^2m - 1 instead. Its
// second child, modulo z^m + 1, is complex as it stands, with z^(m/2) = i.

#undef CHANNEL
#define CHANNEL(name) name##Approximate

typedef float2 Point;

INLINE Point fromSlot(Slot slot) { return as_float2(slot); }

// t as (cos, tan), so that the scale by the cosine rides for free in a butterfly's additions.
typedef Point Twiddle;

// As for the primes. But a first child's twiddle is -i times its sibling's, so below the top it is that one,
// "turned". The table has the second children, then the first.
INLINE void loadTwiddles(Twiddle* twiddles, uint levels, uint node, uint channel, Table tables) {
  global const Twiddle* table = (global const Twiddle*)(tables + APPROXIMATE_TWIDDLES);
  twiddles[1] = table[node / 2 + (node % 2 == 0 ? LEAF_COUNT / 2 : 0)];
  UNROLL for (uint pair = 1; pair < 1 << (levels - 1); ++pair) {
    const uint depth = 31 - clz(pair);
    twiddles[2 * pair] = twiddles[2 * pair + 1] = (table + (node << depth))[pair - (1 << depth)];
  }
}

INLINE Point timesI(Point a) { return (Point)(-a.y, a.x); }
INLINE Point addScaled(Point a, Point b, float factor) {
  return (Point)(fma(b.x, factor, a.x), fma(b.y, factor, a.y));
}

INLINE void down(Point* x, Point* y, Twiddle t, bool turned, uint channel) {
  Point tilted = addScaled(*y, timesI(*y), t.y);
  if (turned) tilted = -timesI(tilted);
  *y = addScaled(*x, -tilted, t.x);
  *x = addScaled(*x, tilted, t.x);
}

INLINE void up(Point* x, Point* y, Twiddle t, bool turned, uint channel) {
  const Point apart = turned ? timesI(*x - *y) : *x - *y;
  *x += *y;
  *y = addScaled(apart, -timesI(apart), t.y) * t.x;
}

INLINE void downSpine(Point* x, Point* y, uint channel) {
  const Point low = (Point)(x->x, y->x), high = (Point)(x->y, y->y);
  *x = low + high;
  *y = low - high;
}

INLINE void upSpine(Point* x, Point* y, uint channel) {
  const Point low = *x + *y, high = *x - *y;
  *x = (Point)(low.x, high.x);
  *y = (Point)(low.y, high.y);
}

INLINE Point asFactor(Point a, uint channel) { return a; }
INLINE Point difference(Point a, Point b, uint channel) { return a - b; }

// a + b c, where the square of the imaginary unit is `unitSquared`.
INLINE Point addProduct(Point a, Point b, Point c, float unitSquared) {
  return addScaled(addScaled(a, c, b.x), (Point)(c.y * unitSquared, c.x), b.y);
}

INLINE Point addProducts(Point sum, const Point* a, const Point* b, bool squaring, uint k,
                         float unitSquared) {
  UNROLL for (uint i = 0; i < LEAF; ++i) {
    const uint j = k - i;
    if (j < LEAF && (!squaring || j >= i))
      sum = addProduct(sum, squaring && j > i ? 2 * a[i] : a[i], b[j], unitSquared);
  }
  return sum;
}

// Modulo z^LEAF - root. In the spine's leaf z^LEAF is the unit of a point's second number, whose square is 1.
INLINE void multiplyLeaf(Point* v, const Point* factor, bool squaring, Twiddle parent, bool turned,
                         bool second, bool belowSpine, uint channel) {
  Point root = (Point)(parent.x, parent.x * parent.y);
  if (turned) root = -timesI(root);
  if (second) root = -root;
  if (belowSpine) root = (Point)(0, 1);
  const float unitSquared = belowSpine && !second ? 1 : -1;
  Point own[LEAF];
  UNROLL for (uint i = 0; i < LEAF; ++i) own[i] = v[i];
  if (squaring) factor = own;
  UNROLL for (uint i = 0; i < LEAF; ++i) {
    const Point wrapped = addProducts(0, own, factor, squaring, LEAF + i, unitSquared);
    v[i] = addProducts(i + 1 < LEAF ? addProduct(0, wrapped, root, unitSquared) : 0, own, factor, squaring, i,
                       unitSquared);
  }
}
