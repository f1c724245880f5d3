// The two halves of the column pass (shape/columns.cl) in doubles. The first stage's threads hold whole runs,
// in registers.

#define RUNS (COLUMN_POINTS / TILE)

// Run `digit` of a round is runs[run], in row w.
#define FOR_EACH_RUN_OF_ROUND                                                                           \
  UNROLL for (RowIndex digit = 0, run = round * COLUMN_FIRST.radix, w = taskIndex(COLUMN_FIRST, round); \
              digit < COLUMN_FIRST.radix; ++digit, ++run, w += COLUMN_FIRST.stride)
#define FOR_EACH_RUN \
  FOR_EACH_ROUND(COLUMN_FIRST) FOR_EACH_RUN_OF_ROUND

typedef double Run[RUN_WORDS];

INLINE Complex* pointOfRun(Complex* v, uint round, uint digit, uint column) {
  return v + firstPoint(COLUMN_FIRST, round) + column * COLUMN_FIRST.radix + digit;
}

// From that of the round's first run, which saves a long product for each of the others.
INLINE uint phaseOfRun(Modulus modulus, uint tile, uint run, uint w) {
  const uint digit = run % COLUMN_FIRST_RADIX;
  return runPhase(modulus, firstWord(tile, w - digit * COLUMN_FIRST.stride)) -
         digit * phaseOver(modulus, WORDS / COLUMN_FIRST_RADIX);
}

// A word's weight is the product of its row's and its column's.
typedef struct {
  double ofRows[COLUMN_FIRST_RADIX];
  double2 ofColumns[TILE];
} Weights;

typedef struct {
  Run runs[RUNS];
  Weights weights;
} Held;

// `table` holds the weights of the rows, then those of the words of row 0.
INLINE void loadWeights(Weights* weights, Table table, uint tile, uint round) {
  const uint first = hasTask(COLUMN_FIRST, round) ? taskIndex(COLUMN_FIRST, round) : 0;
  UNROLL for (uint digit = 0; digit < COLUMN_FIRST.radix; ++digit) {
    weights->ofRows[digit] = loadNumber((global const double*)table + first + digit * COLUMN_FIRST.stride);
  }
  UNROLL for (uint column = 0; column < TILE && round == 0; ++column) {
    weights->ofColumns[column] = loadPair(table + HEIGHT / 2 + tile * TILE + column);
  }
}

// Where the first point of a task of the last stage is stored; its others follow MIRROR_PAIRS rows apart.
INLINE uint taskOffset(uint tile, uint round) {
  const uint index = taskIndex(COLUMN_LAST, round);
  return columnOffset(tile * TILE) + columnOffset(index / 2 % TILE) +
         rowOffset(index / (2 * TILE), index % 2);
}

INLINE void roundRuns(Run* runs, Complex* v, uint round, global volatile ulong* carries, uint tile,
                      Modulus modulus, Steps steps, uint* error, const Weights* weights) {
  FOR_EACH_RUN_OF_ROUND {
    const double ofRow = weights->ofRows[digit];
    const uint phase = phaseOfRun(modulus, tile, run, w);
    double carry = BIAS;
    UNROLL for (uint i = 0; i < RUN_WORDS; ++i) {
      const Complex point = *pointOfRun(v, round, digit, i / 2);
      const double2 ofColumn = weights->ofColumns[i / 2];
      const double unweight = inverseWeight(ofRow, i % 2 ? ofColumn.y : ofColumn.x);
      const double biased = roundWord(i % 2 ? point.y : point.x, unweight, carry, error);
      carry = split(biased, &runs[run][i], modulus, isLarge(modulus, phase, i));
    }
    if (triples(steps)) carry = tripleRun(runs[run], carry, modulus, phase);
    sendCarry(carries, tile, w, as_long(carry), steps.tag);
  }
}

INLINE_LATE void roundTile(Held* held, global Data* data, global volatile ulong* carries,
                           global volatile Status* status, uint tile, Modulus modulus, Steps steps,
                           local Slot* slots, Table tables) {
  Run* runs = held->runs;
  Complex v[COLUMN_POINTS] = {0};
  FOR_EACH_ROUND(COLUMN_LAST) {
    loadPoints(v + firstPoint(COLUMN_LAST, round), data + taskOffset(tile, round), COLUMN_LAST_RADIX,
               rowOffset(MIRROR_PAIRS, 0));
  }
  awaitFreeSlot(carries, status, tile, steps.tag);
  FOR_EACH_ROUND(COLUMN_LAST) {
    awaitPoints(v + firstPoint(COLUMN_LAST, round), data + taskOffset(tile, round), COLUMN_LAST_RADIX,
                rowOffset(MIRROR_PAIRS, 0), FROM_ROWS, status);
    TRANSFORM_HELD_LINES(COLUMN_LAST, COLUMN_LAST_RADIX, 0, 0, INVERSE)
    PUT_ROUND(COLUMN_LAST);
  }
  Weights weights;
  uint error = 0, known;
  COLUMN_STEPS_BACK(loadWeights(&weights, tables + INVERSE_WEIGHTS, tile, round);
                    known = knownError(status, steps.tag),
                    roundRuns(runs, v, round, carries, tile, modulus, steps, &error, &weights))
  reportError(status, tile, steps.tag, error, known);
  const Shift shift = steps.shift;
  if (tileOfWord(shift.word) == tile) {
    FOR_EACH_RUN {
      UNROLL for (uint i = 0; i < RUN_WORDS; ++i) {
        if (firstWord(tile, w) + i == shift.word) runs[run][i] -= 1 << bitOfTwo(shift);
      }
    }
  }
}

INLINE void storeColumns(Complex* v, global Complex* data, uint tile, uint round) {
  Complex* points = v + firstPoint(COLUMN_LAST, round);
  UNROLL for (uint i = 0; i < COLUMN_LAST_RADIX; ++i) points[i] = markedFromColumns(points[i]);
  storePoints(points, data + taskOffset(tile, round), COLUMN_LAST_RADIX, rowOffset(MIRROR_PAIRS, 0));
}

INLINE void beforeWaiting(Held* held, uint tile, Table tables) {
  loadWeights(&held->weights, tables + WEIGHTS, tile, 0);
}

INLINE_LATE void transformTile(Held* held, global Data* data, uint tile, Modulus modulus, local Slot* slots,
                               Table tables) {
  Run* runs = held->runs;
  Weights* weights = &held->weights;
  Complex v[COLUMN_POINTS] = {0};
  if (COLUMN_PREFETCH != 0) prefetchTile(data, tile + COLUMN_PREFETCH);
  FOR_EACH_ROUND(COLUMN_FIRST) {
    if (round > 0) loadWeights(weights, tables + WEIGHTS, tile, round);
    FOR_EACH_RUN_OF_ROUND {
      const double ofRow = weights->ofRows[digit];
      UNROLL for (uint column = 0; column < TILE; ++column) {
        const double2 ofColumn = weights->ofColumns[column];
        *pointOfRun(v, round, digit, column) =
            (Complex)(runs[run][2 * column] * weight(ofRow, ofColumn.x),
                      runs[run][2 * column + 1] * weight(ofRow, ofColumn.y));
      }
    }
    TRANSFORM_HELD_LINES(COLUMN_FIRST, COLUMN_FIRST_RADIX, 0, 0, FORWARD)
    PUT_ROUND(COLUMN_FIRST);
  }
  COLUMN_STEPS(, storeColumns(v, data, tile, round))
}

INLINE void absorbCarry(Held* held, uint run, uint w, long carry, uint tile, Modulus modulus,
                        local Slot* slots) {
  addCarry(held->runs[run], fromHalves(highHalf(BIAS) + (int)(carry >> 32), carry), modulus,
           phaseOfRun(modulus, tile, run, w));
}

INLINE Word getWord(const Held* held, uint run, uint w, uint i, local Slot* slots) {
  return held->runs[run][i];
}
INLINE void setWord(Held* held, uint run, uint w, uint i, local Slot* slots, Word word) {
  held->runs[run][i] = word;
}
