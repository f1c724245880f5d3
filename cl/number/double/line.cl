// The transform of a few lines by one group, in stages, with local memory between the stages.
//
// A position in a line is written in the stages' radices, the first stage's digit highest:
//
//     position = (block * radix + digit) * stride + low
//
// A stage transforms along its digit, in place. Going forward, from natural to digit-reversed order,
// its twist depends on `block`; going back, on `low`. A task is one butterfly on one line, or on all
// the lines where the next step needs them together. A thread takes one task a round, and holds point
// `digit` of its line `held` in v[(round * heldLines + held) * radix + digit].

typedef struct {
  uint threads, lines;
  uint pitch;     // between lines in local memory
  uint padEvery;  // one slot is skipped after this many positions, against bank conflicts; 0 for none
  uint radix, blocks, stride;
  uint heldLines;  // 1, or all
  uint mirrored;   // whether it is the columns' last stage; see layout.cl
  uint twiddleCount, forwardTable, inverseTable, blockTable;
} Stage;

typedef struct {
  uint line, block, low;
  uint twist;  // index into the forward table
} Task;

// With HALVES, the real and imaginary parts pass through local memory in turn.
#if HALVES
typedef double Slot;
INLINE Slot getPart(Complex a, uint part) { return part == 0 ? a.x : a.y; }
INLINE Complex withPart(Complex a, uint part, Slot value) {
  return part == 0 ? (Complex)(value, a.y) : (Complex)(a.x, value);
}
#else
typedef Complex Slot;
INLINE Slot getPart(Complex a, uint part) { return a; }
INLINE Complex withPart(Complex a, uint part, Slot value) { return value; }
#endif

INLINE uint taskCount(Stage stage) { return stage.blocks * stage.stride * stage.lines / stage.heldLines; }
INLINE uint roundCount(Stage stage) { return (taskCount(stage) + stage.threads - 1) / stage.threads; }
INLINE uint taskIndex(Stage stage, uint round) { return threadIndex() + round * stage.threads; }
INLINE uint firstPoint(Stage stage, uint round) { return round * stage.heldLines * stage.radix; }

INLINE bool hasTask(Stage stage, uint round) {
  return (round + 1) * stage.threads <= taskCount(stage) || taskIndex(stage, round) < taskCount(stage);
}

#define FOR_EACH_ROUND(stage) \
  UNROLL for (uint round = 0; round < roundCount(stage); ++round) if (hasTask(stage, round))

INLINE Task findTask(Stage stage, uint round, Table tables) {
  const uint index = taskIndex(stage, round);
  if (stage.mirrored) {
    const uint twist = index / (2 * stage.lines) * 2 + index % 2;
    return (Task){index / 2 % stage.lines, ((global const uint*)(tables + stage.blockTable))[twist], 0,
                  twist};
  }
  const uint spread = stage.lines / stage.heldLines, butterfly = index / spread;
  const uint block = stage.blocks == 1 ? 0 : butterfly / stage.stride;
  return (Task){index % spread, block, butterfly - block * stage.stride, block};
}

// For loads that every thread makes, with a task or without.
INLINE Task taskOrFirst(Stage stage, uint round, Table tables) {
  return hasTask(stage, round) ? findTask(stage, round, tables) : (Task){0, 0, 0, 0};
}

INLINE uint padded(Stage stage, uint position) {
  return stage.padEvery == 0 ? position : position + position / stage.padEvery;
}

// Lines that fill 32 KB exactly have no room for padding. High bits of the index flip its low four instead,
// which choose the bank. The index is `varying` plus `fixed`, which share no bit.
INLINE bool isPacked(Stage stage) { return stage.pitch == stage.blocks * stage.radix * stage.stride; }

INLINE uint bankFlips(Stage stage, uint index) {
  return (index / stage.padEvery ^ index / stage.pitch * (16 / stage.lines)) % 16;
}

INLINE local Slot* packedSlot(Stage stage, local Slot* slots, uint varying, uint fixed) {
  return slots + (varying ^ bankFlips(stage, varying) ^ (fixed ^ bankFlips(stage, fixed)) % 16) +
         fixed / 16 * 16;
}

// Moves one part of a round's points (0 real, 1 imaginary, or both without HALVES) to or from local
// memory. A stage writes the slots that it read, so one barrier an exchange is enough.
INLINE void moveRound(Complex* v, Stage stage, uint round, Task task, local Slot* slots, uint part,
                      bool toLocal) {
  Complex* points = v + firstPoint(stage, round);
  local Slot* first = slots + task.line * stage.pitch +
                      task.block * padded(stage, stage.radix * stage.stride) + padded(stage, task.low);
  UNROLL for (uint i = 0; i < stage.heldLines * stage.radix; ++i) {
    local Slot* slot = first + i / stage.radix * stage.pitch + i % stage.radix * padded(stage, stage.stride);
    if (isPacked(stage)) {
      slot = packedSlot(stage, slots,
                        task.line * stage.pitch + task.block * stage.radix * stage.stride + task.low,
                        i / stage.radix * stage.pitch + i % stage.radix * stage.stride);
    }
    if (toLocal) *slot = getPart(points[i], part);
    if (!toLocal) points[i] = withPart(points[i], part, *slot);
  }
}

INLINE void moveHalf(Complex* v, Stage stage, local Slot* slots, Table tables, uint part, bool toLocal) {
  UNROLL for (uint round = 0; round < roundCount(stage); ++round) {
    Complex* points = v + firstPoint(stage, round);
    if (hasTask(stage, round)) {
      moveRound(v, stage, round, findTask(stage, round, tables), slots, part, toLocal);
    } else if (!toLocal) {
      // Whatever an idle thread leaves unwritten would occupy registers in every thread. For the same
      // reason the arrays of points start as zeros.
      UNROLL for (uint i = 0; i < stage.heldLines * stage.radix; ++i) points[i] =
          withPart(points[i], part, 0);
    }
  }
}

// Threads on the mirror side work on conjugates.
INLINE void conjugateMirrorSide(Complex* v, Stage stage, uint round) {
  if (!stage.mirrored) return;
  const double sign = threadIndex() % 2 ? -1 : 1;
  Complex* points = v + firstPoint(stage, round);
  UNROLL for (uint i = 0; i < stage.radix; ++i) points[i] = conjugateBy(points[i], sign);
}

// Without HALVES a round's points are in registers only from takeRound() to putRound(), so the lines may be
// as long as local memory allows.
INLINE void takeRound(Complex* v, Stage stage, uint round, Task task, local Slot* slots) {
  if (!HALVES) moveRound(v, stage, round, task, slots, 0, false);
  conjugateMirrorSide(v, stage, round);
}

INLINE void putRound(Complex* v, Stage stage, uint round, local Slot* slots, Table tables) {
  conjugateMirrorSide(v, stage, round);
  if (!HALVES) moveRound(v, stage, round, findTask(stage, round, tables), slots, 0, true);
}

// A macro, so that the radix is a literal and names its transform.
#define TRANSFORM_HELD_LINES(stage, radix, twisted, twiddles, direction) \
  UNROLL for (uint held = 0; held < stage.heldLines; ++held) {           \
    Complex* points = v + firstPoint(stage, round) + held * radix;       \
    swapIfInverse(points, radix, direction);                             \
    TRANSFORM(radix, twisted)(points, twiddles);                         \
    swapIfInverse(points, radix, direction);                             \
  }

// Loads a round's twiddles.
INLINE Task prepareRound(Twiddle* twiddles, Stage stage, uint round, Table tables, int direction) {
  const Task task = taskOrFirst(stage, round, tables);
  if (direction == FORWARD) {
    loadTwiddles(twiddles, stage.twiddleCount, tables + stage.forwardTable + task.twist, stage.blocks);
  } else {
    loadTwiddles(twiddles, stage.twiddleCount, tables + stage.inverseTable + task.low, stage.stride);
  }
  return task;
}

INLINE void finishExchange(Complex* v, Stage from, Stage to, bool within32, local Slot* slots, Table tables) {
  synchronize(within32);
#if HALVES
  moveHalf(v, to, slots, tables, 0, false);
  synchronize(within32);
  moveHalf(v, from, slots, tables, 1, true);
  synchronize(within32);
  moveHalf(v, to, slots, tables, 1, false);
#endif
}

// For the preamble's lists of steps, in a function that has `v`, `slots` and `tables`. A list's last step
// is given two statements, which may use `round` and `task`: `prepare` to load what else a round needs, and
// `then` to take its points on. The first round's loads start while the registers are free, and the barrier
// hides them.
#define STEP(from, to, radix, within32, direction, prepare, then)    \
  {                                                                  \
    Twiddle twiddles[radix];                                         \
    const uint round = 0;                                            \
    if (HALVES) moveHalf(v, from, slots, tables, 0, true);           \
    Task task = prepareRound(twiddles, to, 0, tables, direction);    \
    prepare;                                                         \
    finishExchange(v, from, to, within32, slots, tables);            \
    FOR_EACH_ROUND(to) {                                             \
      if (round > 0) {                                               \
        task = prepareRound(twiddles, to, round, tables, direction); \
        prepare;                                                     \
      }                                                              \
      takeRound(v, to, round, task, slots);                          \
      TRANSFORM_HELD_LINES(to, radix, 1, twiddles, direction)        \
      then;                                                          \
    }                                                                \
  }

#define PUT_ROUND(stage) putRound(v, stage, round, slots, tables)
