// The column pass on a tile of TILE adjacent columns: inverse transform, round, carry, weight, forward
// transform. The first stage's threads hold whole runs (words.cl), so only the carry out of a run
// leaves its thread (carries.cl).

#define RUNS (COLUMN_POINTS / TILE)

// Run `digit` of a round is runs[run], in row w.
#define FOR_EACH_RUN_OF_ROUND                                                                       \
  UNROLL for (uint digit = 0, run = round * COLUMN_FIRST.radix, w = taskIndex(COLUMN_FIRST, round); \
              digit < COLUMN_FIRST.radix; ++digit, ++run, w += COLUMN_FIRST.stride)
#define FOR_EACH_RUN \
  FOR_EACH_ROUND(COLUMN_FIRST) FOR_EACH_RUN_OF_ROUND

typedef double Run[RUN_WORDS];

INLINE uint firstWord(uint tile, uint w) { return 2 * (w * WIDTH + tile * TILE); }

INLINE Complex* pointOfRun(Complex* v, uint round, uint digit, uint column) {
  return v + firstPoint(COLUMN_FIRST, round) + column * COLUMN_FIRST.radix + digit;
}

// A word's weight is the product of its row's and its column's.
typedef struct {
  double ofRows[COLUMN_FIRST_RADIX];
  double2 ofColumns[TILE];
} Weights;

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
                      Modulus modulus, uint tag, uint* error, const Weights* weights) {
  FOR_EACH_RUN_OF_ROUND {
    const double ofRow = weights->ofRows[digit];
    const uint phase = runPhase(modulus, firstWord(tile, w));
    double carry = BIAS;
    UNROLL for (uint i = 0; i < RUN_WORDS; ++i) {
      const Complex point = *pointOfRun(v, round, digit, i / 2);
      const double2 ofColumn = weights->ofColumns[i / 2];
      const double unweight = inverseWeight(ofRow, i % 2 ? ofColumn.y : ofColumn.x);
      const double biased = roundWord(i % 2 ? point.y : point.x, unweight, carry, error);
      carry = split(biased, &runs[run][i], modulus, isLarge(modulus, phase, i));
    }
    sendCarry(carries, tile, w, carry, tag);
  }
}

// The first half. Leaves the runs without their incoming carries.
INLINE_LATE void roundTile(Run* runs, global Complex* data, global volatile ulong* carries,
                           global volatile Status* status, uint tile, Modulus modulus, Shift shift, uint tag,
                           local Slot* slots, Table tables) {
  Complex v[COLUMN_POINTS] = {0};
  FOR_EACH_ROUND(COLUMN_LAST) {
    loadPoints(v + firstPoint(COLUMN_LAST, round), data + taskOffset(tile, round), COLUMN_LAST_RADIX,
               rowOffset(MIRROR_PAIRS, 0));
  }
  awaitFreeSlot(carries, status, tile, tag);
  FOR_EACH_ROUND(COLUMN_LAST) {
    awaitPoints(v + firstPoint(COLUMN_LAST, round), data + taskOffset(tile, round), COLUMN_LAST_RADIX,
                rowOffset(MIRROR_PAIRS, 0), FROM_ROWS, status);
    TRANSFORM_HELD_LINES(COLUMN_LAST, COLUMN_LAST_RADIX, 0, 0, INVERSE)
    PUT_ROUND(COLUMN_LAST);
  }
  Weights weights;
  uint error = 0, known;
  COLUMN_STEPS_BACK(loadWeights(&weights, tables + INVERSE_WEIGHTS, tile, round);
                    known = knownError(status),
                    roundRuns(runs, v, round, carries, tile, modulus, tag, &error, &weights))
  reportError(status, error, known);
  if (shift.word / RUN_WORDS % TILE_COUNT == tile) {
    FOR_EACH_RUN {
      UNROLL for (uint i = 0; i < RUN_WORDS; ++i) {
        if (firstWord(tile, w) + i == shift.word) runs[run][i] -= shiftedTwo(shift);
      }
    }
  }
}

INLINE void storeColumns(Complex* v, global Complex* data, uint tile, uint round) {
  Complex* points = v + firstPoint(COLUMN_LAST, round);
  UNROLL for (uint i = 0; i < COLUMN_LAST_RADIX; ++i) points[i] = markedFromColumns(points[i]);
  storePoints(points, data + taskOffset(tile, round), COLUMN_LAST_RADIX, rowOffset(MIRROR_PAIRS, 0));
}

// The second half.
INLINE_LATE void transformTile(Run* runs, global Complex* data, uint tile, Weights* weights,
                               local Slot* slots, Table tables) {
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

INLINE_LATE void absorbCarries(Run* runs, global volatile ulong* carries, global volatile Status* status,
                               uint tile, Modulus modulus, uint tag) {
  ulong incoming[RUNS] = {0};
  bool arrived;
  uint polls = 0;
  do {
    arrived = true;
    FOR_EACH_RUN incoming[run] = pollIncoming(carries, tile, w);
    FOR_EACH_RUN arrived &= hasArrived(incoming[run], tile, tag);
  } while (!arrived && keepWaiting(++polls, status));
  FOR_EACH_RUN absorbCarry(runs[run], untagCarry(incoming[run]), modulus,
                           runPhase(modulus, firstWord(tile, w)));
}

INLINE void moveRun(double* run, global int* words, bool toMemory) {
  UNROLL for (uint i = 0; i < RUN_WORDS; i += 4) {
    global int4* stored = (global int4*)(words + i);
    if (toMemory) {
      *stored = (int4)((int)run[i], (int)run[i + 1], (int)run[i + 2], (int)run[i + 3]);
    } else {
      const int4 loaded = *stored;
      run[i] = loaded.x;
      run[i + 1] = loaded.y;
      run[i + 2] = loaded.z;
      run[i + 3] = loaded.w;
    }
  }
}

// What a launch does to each tile; the host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  uint fromWords;  // in place of the first half
  uint absorbs;    // the carries with the tag `awaitedTag`, which is `tag` unless a stall is injected
  uint toWords;    // in place of the second half
  uint tag, awaitedTag;
  Shift shift;
} Steps;

INLINE Steps asSteps(uint8 bits) {
  return (Steps){bits.s0, bits.s1, bits.s2, bits.s3, bits.s4, {bits.s5, bits.s6}};
}

INLINE_LATE void passTile(global Complex* data, global int* words, global volatile ulong* carries,
                          global volatile Status* status, uint tile, Modulus modulus, Steps steps,
                          local Slot* slots, Table tables) {
  Run runs[RUNS] = {0};
  if (steps.fromWords) {
    FOR_EACH_RUN moveRun(runs[run], words + firstWord(tile, w), false);
  } else {
    roundTile(runs, data, carries, status, tile, modulus, steps.shift, steps.tag, slots, tables);
  }
  letGroupCatchUp();
  Weights weights;
  loadWeights(&weights, tables + WEIGHTS, tile, 0);
  if (steps.absorbs) absorbCarries(runs, carries, status, tile, modulus, steps.awaitedTag);
  if (steps.toWords) {
    FOR_EACH_RUN moveRun(runs[run], words + firstWord(tile, w), true);
  } else {
    transformTile(runs, data, tile, &weights, slots, tables);
  }
  if (CARRY_SLOTS < TILE_COUNT && steps.absorbs) {
    if (steps.toWords) barrier(CLK_LOCAL_MEM_FENCE);  // the transform has its own
    freeSlot(carries, tile, steps.tag);
  }
}

#define COLUMN_KERNEL(name, readsWords, writesWords)                                                   \
  KERNEL(COLUMN_THREADS)                                                                               \
  name(global Complex* data, Table tables, global int* words, global volatile ulong* carries,          \
       global volatile Status* status, ulong4 modulus, uint8 stepBits) {                               \
    DECLARE_SLOTS(COLUMN_SLOTS);                                                                       \
    Steps steps = asSteps(stepBits);                                                                   \
    steps.fromWords = readsWords;                                                                      \
    steps.toWords = writesWords;                                                                       \
    passTile(data, words, carries, status, get_group_id(0), asModulus(modulus), steps, slots, tables); \
  }

// One kernel for all the steps compiles in half the time, but PoCL mistranslates its conditional barriers.
#ifdef WITH_passColumns
COLUMN_KERNEL(passColumns, steps.fromWords, steps.toWords)
#endif
#ifdef WITH_carryColumns
COLUMN_KERNEL(carryColumns, false, false)
#endif
#ifdef WITH_columnsToWords
COLUMN_KERNEL(columnsToWords, false, true)
COLUMN_KERNEL(wordsToColumns, true, false)
COLUMN_KERNEL(finishWords, true, true)
#endif
