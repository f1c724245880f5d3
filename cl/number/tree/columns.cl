// The two halves of the column pass (shape/columns.cl) for the factor tree. The tile lies in local memory,
// all its planes at once. The root's level is done beside the carry, by a task that holds two points of each
// column: the runs of four rows, a quarter of the height apart. Between the halves their words wait in the
// slots of those points.

#define QUARTER (HEIGHT / 4)
#define CARRY_ROUNDS ((QUARTER + COLUMN_THREADS - 1) / COLUMN_THREADS)
#define RUNS (4 * CARRY_ROUNDS)

#define FOR_EACH_RUN                                                             \
  UNROLL for (RowIndex run = 0, task = threadIndex(), w = task; run < RUNS;      \
              ++run, w = task + run / 4 * COLUMN_THREADS +                       \
                         run % 4 * QUARTER) if (QUARTER % COLUMN_THREADS == 0 || \
                                                task + run / 4 * COLUMN_THREADS < QUARTER)

typedef struct {
  uint nothing;
} Held;

INLINE local long* wordSlot(local Slot* slots, uint task, uint quarter, uint column) {
  return (local long*)tileSlot(slots, task * TILE + column, quarter % 2 * QUARTER * TILE) +
         quarter / 2 * TILE_SLOTS;
}

INLINE local long* slotInRun(local Slot* slots, uint run, uint w, uint i) {
  return wordSlot(slots, w - run % 4 * QUARTER, run % 4, i);
}

INLINE Word getWord(const Held* held, uint run, uint w, uint i, local Slot* slots) {
  return *slotInRun(slots, run, w, i);
}
INLINE void setWord(Held* held, uint run, uint w, uint i, local Slot* slots, Word word) {
  *slotInRun(slots, run, w, i) = word;
}

// The tasks of all channels, stage after stage.
INLINE void columnStages(Stage top, global Data* data, uint tile, local Slot* slots, Table tables,
                         int direction) {
  const uint tasks = TILE_SLOTS / pointCount(top);
  ROLLED for (uint step = 0; step < top.repeats; ++step) {
    const uint which = direction == FORWARD ? step : top.repeats - 1 - step;
    if (direction == FORWARD) synchronize(false);
    // With an index that is read anew, the slots' addresses are not kept in registers for the next round.
    ROLLED for (uint done = 0; done < CHANNELS * tasks; done += COLUMN_THREADS) {
      const uint index = done + threadIndex(), channel = index / tasks;
      if (CHANNELS * tasks % COLUMN_THREADS != 0 && channel >= CHANNELS) continue;
      global Data* first = data + columnOffset(tile * TILE) + planeOffset(channel);
      if (channel < PRIMES) {
        stageTaskModular(top, which, index % tasks, 1, true, channel, first, slots + channel * TILE_SLOTS,
                         tables, direction);
      } else {
        stageTaskApproximate(top, which, index % tasks, 1, true, PRIMES, first, slots + PRIMES * TILE_SLOTS,
                             tables, direction);
      }
    }
    if (direction == INVERSE) synchronize(false);
  }
}

#define COLUMN_STAGE(levels, blocks, stride, repeats, direction) \
  columnStages((Stage){levels, blocks, stride, repeats}, data, tile, slots, tables, direction);

// A word's weight is the product of its row's and its column's, halved if their phases add up to 1 or more.
// Going forward the other words are doubled instead. Each channel's table has the rows, in the order of the
// tasks, and then the columns. These are two neighbours in it.
typedef struct {
  int4 exact[PRIMES];
  PointApproximate rough;
} TwoWeights;

INLINE TwoWeights loadWeights(Table tables, uint index, int direction) {
  const uint count = (HEIGHT + WIDTH) / 2;
  tables += direction == FORWARD ? WEIGHTS : INVERSE_WEIGHTS;
  TwoWeights weights;
  UNROLL for (uint channel = 0; channel < PRIMES; ++channel) weights.exact[channel] =
      as_int4(tables[channel * count + index / 2]);
  weights.rough = ((global const PointApproximate*)(tables + PRIMES * count))[index / 2];
  return weights;
}

INLINE TwiddleModular exactWeight(const TwoWeights* weights, uint index, uint channel) {
  return index % 2 == 0 ? weights[index / 2].exact[channel].lo : weights[index / 2].exact[channel].hi;
}
INLINE float roughWeight(const TwoWeights* weights, uint index) {
  return index % 2 == 0 ? weights[index / 2].rough.x : weights[index / 2].rough.y;
}

// In the units of runPhase(), and exact, since HEIGHT is a power of two.
INLINE uint rowPhase(Modulus modulus, uint w) {
  return w * -((uint)modulus.exponent * (0x80000000u / HEIGHT * 2));
}
INLINE bool phasesWrap(uint ofRow, uint ofColumn) { return ofRow + ofColumn < ofColumn; }

// The slots of the task's first or second point, in two neighbouring columns.
INLINE local Slot* pointSlots(local Slot* slots, uint task, uint which, uint column, uint channel) {
  return (local Slot*)wordSlot(slots, task, which, column) + channel * TILE_SLOTS;
}

// The root's level on the way back, for two columns: residues[column][quarter][channel], within +-1.75.
INLINE void leaveTree(int residues[2][4][PRIMES], float values[2][4], local Slot* slots, uint task,
                      uint column, const TwoWeights* ofColumns) {
  UNROLL for (uint channel = 0; channel < PRIMES; ++channel) {
    const int q = primeOf(channel);
    PointModular x[2], y[2];
    takeTwoModular(x, pointSlots(slots, task, 0, column, channel));
    takeTwoModular(y, pointSlots(slots, task, 1, column, channel));
    UNROLL for (uint i = 0; i < 2; ++i) {
      const TwiddleModular weight = exactWeight(ofColumns, i, channel);
      const int2 first = (int2)(multiplyModular(x[i].x, weight, q), multiplyModular(x[i].y, weight, q));
      const int2 second = (int2)(multiplyModular(y[i].x, weight, q), multiplyModular(y[i].y, weight, q));
      residues[i][0][channel] = first.y + second.y - q;
      residues[i][1][channel] = first.x - second.x;
      residues[i][2][channel] = first.y - second.y;
      residues[i][3][channel] = first.x + second.x - q;
    }
  }
  PointApproximate x[2], y[2];
  takeTwoApproximate(x, pointSlots(slots, task, 0, column, PRIMES));
  takeTwoApproximate(y, pointSlots(slots, task, 1, column, PRIMES));
  UNROLL for (uint i = 0; i < 2; ++i) {
    upSpineApproximate(x + i, y + i, PRIMES);
    values[i][0] = x[i].x, values[i][1] = y[i].x, values[i][2] = x[i].y, values[i][3] = y[i].y;
  }
}

// The same going forward. The root's upper half stands for the negative powers of z.
INLINE void enterTree(int residues[2][4][PRIMES], float values[2][4], local Slot* slots, uint task,
                      uint column, const TwoWeights* ofColumns) {
  UNROLL for (uint channel = 0; channel < PRIMES; ++channel) {
    const int q = primeOf(channel);
    PointModular x[2], y[2];
    UNROLL for (uint i = 0; i < 2; ++i) {
      const TwiddleModular weight = exactWeight(ofColumns, i, channel);
      const int c = residues[i][0][channel], d = residues[i][1][channel];
      const int a = residues[i][2][channel], b = residues[i][3][channel];
      x[i] = (int2)(multiplyModular(b + d, weight, q), multiplyModular(c + a, weight, q));
      y[i] = (int2)(multiplyModular(b - d, weight, q), multiplyModular(c - a, weight, q));
    }
    putTwoModular(x, pointSlots(slots, task, 0, column, channel));
    putTwoModular(y, pointSlots(slots, task, 1, column, channel));
  }
  PointApproximate x[2], y[2];
  UNROLL for (uint i = 0; i < 2; ++i) {
    x[i] = (PointApproximate)(values[i][0], values[i][2]);
    y[i] = (PointApproximate)(values[i][1], values[i][3]);
    downSpineApproximate(x + i, y + i, PRIMES);
  }
  putTwoApproximate(x, pointSlots(slots, task, 0, column, PRIMES));
  putTwoApproximate(y, pointSlots(slots, task, 1, column, PRIMES));
}

INLINE void roundTask(uint task, global volatile ulong* carries, uint tile, Modulus modulus, Steps steps,
                      Health* health, local Slot* slots, Table tables) {
  const TwoWeights ofRows[] = {loadWeights(tables, 4 * task, INVERSE),
                               loadWeights(tables, 4 * task + 2, INVERSE)};
  long carry[4] = {0};
  ROLLED for (uint column = 0; column < TILE; column += 2) {
    const TwoWeights ofColumns = loadWeights(tables, HEIGHT + tile * TILE + column, INVERSE);
    int residues[2][4][PRIMES];
    float values[2][4];
    leaveTree(residues, values, slots, task, column, &ofColumns);
    UNROLL for (uint quarter = 0; quarter < 4; ++quarter) {
      const uint ofRow = rowPhase(modulus, task + quarter * QUARTER);
      long words[2];
      UNROLL for (uint i = 0; i < 2; ++i) {
        const uint ofColumn = phaseAfter(modulus, runPhase(modulus, tile * TILE), column + i);
        const bool wraps = phasesWrap(ofRow, ofColumn);
        int* exact = residues[i][quarter];
        UNROLL for (uint channel = 0; channel < PRIMES; ++channel) {
          exact[channel] = multiplyModular((uint)exact[channel] << wraps,
                                           exactWeight(ofRows, quarter, channel), primeOf(channel));
        }
        const float weight = roughWeight(ofRows, quarter) * (roughWeight(&ofColumns, i) * (wraps ? 2 : 1));
        Product product = join(exact, values[i][quarter], weight, health);
        if (triples(steps)) product = (Product){3 * product.low, 3 * product.multiple};
        carry[quarter] =
            splitProduct(product, carry[quarter], words + i, modulus, isLarge(modulus, ofRow + ofColumn, 0));
      }
      *(local long2*)wordSlot(slots, task, quarter, column) = (long2)(words[0], words[1]);
    }
  }
  UNROLL for (uint quarter = 0; quarter < 4; ++quarter) {
    checkCarry(carry[quarter], health);
    sendCarry(carries, tile, (RowIndex)task + quarter * QUARTER, carry[quarter], steps.tag);
  }
}

INLINE_LATE void roundTile(Held* held, global Data* data, global volatile ulong* carries,
                           global volatile Status* status, uint tile, Modulus modulus, Steps steps,
                           local Slot* slots, Table tables) {
  awaitFreeSlot(carries, status, tile, steps.tag);
  COLUMN_STAGES_BACK(COLUMN_STAGE)
  const uint known = knownError(status, steps.tag), shiftedRow = steps.shift.word / WIDTH;
  Health health = {0, 0};
  ROLLED for (uint task = threadIndex(); task < QUARTER; task += COLUMN_THREADS) {
    roundTask(task, carries, tile, modulus, steps, &health, slots, tables);
    if (tileOfWord(steps.shift.word) == tile && shiftedRow % QUARTER == task && shiftedRow < HEIGHT) {
      *wordSlot(slots, task, shiftedRow / QUARTER, steps.shift.word % TILE) -= 1L << bitOfTwo(steps.shift);
    }
  }
  reportError(status, tile, steps.tag, asReported(health), known);
}

// A tile is scattered over its panel, so the groups share out the data in whole stretches instead.
INLINE void prefetchTile(global const Data* data, uint tile) {
  const uint size = CHANNELS * TILE_SLOTS;
  if (COLUMN_PREFETCH != 0 && tile < TILE_COUNT && threadIndex() == 0)
    prefetchBytes(data + tile * size, size * sizeof(Data));
}

INLINE void beforeWaiting(Held* held, uint tile, Table tables) {}

// After one word about sqrt(WORDS) is left of the carry, which may stay in the next.
INLINE void absorbCarry(Held* held, uint run, uint w, long carry, uint tile, Modulus modulus,
                        local Slot* slots) {
  local long2* first = (local long2*)slotInRun(slots, run, w, 0);
  const long2 words = *first;
  const bool large = isLarge(modulus, rowPhase(modulus, w) + runPhase(modulus, tile * TILE), 0);
  long word;
  carry = splitLong(words.x + carry, &word, smallSize(modulus) + large);
  *first = (long2)(word, words.y + carry);
}

INLINE void weightTask(uint task, uint tile, Modulus modulus, local Slot* slots, Table tables) {
  const TwoWeights ofRows[] = {loadWeights(tables, 4 * task, FORWARD),
                               loadWeights(tables, 4 * task + 2, FORWARD)};
  ROLLED for (uint column = 0; column < TILE; column += 2) {
    const TwoWeights ofColumns = loadWeights(tables, HEIGHT + tile * TILE + column, FORWARD);
    int residues[2][4][PRIMES];
    float values[2][4];
    UNROLL for (uint quarter = 0; quarter < 4; ++quarter) {
      const uint ofRow = rowPhase(modulus, task + quarter * QUARTER);
      const long2 words = *(local long2*)wordSlot(slots, task, quarter, column);
      UNROLL for (uint i = 0; i < 2; ++i) {
        const bool wraps = phasesWrap(ofRow, phaseAfter(modulus, runPhase(modulus, tile * TILE), column + i));
        const long word = (ulong)(i == 0 ? words.x : words.y) << !wraps;
        const float real = toReal(word);
        values[i][quarter] = real * (roughWeight(ofRows, quarter) * roughWeight(&ofColumns, i));
        UNROLL for (uint channel = 0; channel < PRIMES; ++channel) {
          const int q = primeOf(channel);
          residues[i][quarter][channel] =
              multiplyModular(toResidue(word, real, q), exactWeight(ofRows, quarter, channel), q);
        }
      }
    }
    enterTree(residues, values, slots, task, column, &ofColumns);
  }
}

INLINE_LATE void transformTile(Held* held, global Data* data, uint tile, Modulus modulus, local Slot* slots,
                               Table tables) {
  prefetchTile(data, tile + COLUMN_PREFETCH);
  ROLLED for (uint task = threadIndex(); task < QUARTER; task += COLUMN_THREADS)
      weightTask(task, tile, modulus, slots, tables);
  COLUMN_STAGES(COLUMN_STAGE)
}
