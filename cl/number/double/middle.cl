// The middle pass, for rows too long for a group: the first stage of their transform, straight from
// memory to memory. A thread takes one line at one column of each of the MIDDLE segments.

#ifdef WITH_middleForward

// A row's table: the twiddles, then the inverted twist of each segment.
INLINE void middlePass(global Complex* data, Table tables, int direction) {
  const uint index = get_global_id(0), row = index / (2 * SEGMENT);
  const Line line = findLine(row, index % 2);
  global Complex* column = data + columnOffset(index / 2 % SEGMENT);
  Table table = tables + MIDDLE_TABLES + row * (MIDDLE_TWIDDLES + MIDDLE);
  Complex v[MIDDLE];
  loadPoints(v, column + (direction == FORWARD ? line.source : line.home), MIDDLE, columnOffset(SEGMENT));
  UNROLL for (uint i = 0; i < MIDDLE; ++i) v[i] = conjugateBy(v[i], line.sign);
  if (direction == FORWARD) {
    Twiddle twiddles[MIDDLE];
    loadTwiddles(twiddles, MIDDLE_TWIDDLES, table, 1);
    TRANSFORM(MIDDLE, 1)(v, twiddles);
    barrier(CLK_GLOBAL_MEM_FENCE);  // two lines with one source have both read it
  } else {
    swapIfInverse(v, MIDDLE, INVERSE);
    TRANSFORM(MIDDLE, 0)(v, 0);
    swapIfInverse(v, MIDDLE, INVERSE);
    UNROLL for (uint i = 1; i < MIDDLE; ++i) v[i] = multiply(v[i], table[MIDDLE_TWIDDLES + i]);
  }
  UNROLL for (uint i = 0; i < MIDDLE; ++i) v[i] = conjugateBy(v[i], line.sign);
  storePoints(v, column + line.home, MIDDLE, columnOffset(SEGMENT));
}

KERNEL(MIDDLE_THREADS) middleForward(global Complex* data, Table tables) {
  middlePass(data, tables, FORWARD);
}
KERNEL(MIDDLE_THREADS) middleBack(global Complex* data, Table tables) { middlePass(data, tables, INVERSE); }
#endif
