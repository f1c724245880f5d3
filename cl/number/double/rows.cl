// The row pass: the two lines of a frequency k are twisted by root(k * column, points), transformed,
// multiplied point by point, and taken back. With a middle pass, a group takes one segment of a row.

// A group's own table: the first stage's twiddles; for each digit and each `low` of that stage the
// twist (the former inverted and divided by the number of points); and -root(k, points) / 4.
#define DIGIT_TWISTS (ROW_FIRST.twiddleCount)
#define LOW_TWISTS (DIGIT_TWISTS + ROW_FIRST.radix)
#define PAIR_TWIST (LOW_TWISTS + ROW_FIRST.stride)

INLINE Table groupTable(Table tables, uint group) { return tables + ROW_TABLES + group * (PAIR_TWIST + 1); }

// The digits' twists for the way back are too many to load ahead into registers, so they wait behind the
// slots, if there is room.
#define NOTED_TWISTS ((local Complex*)(slots + ROW_FIRST.lines * ROW_FIRST.pitch))

INLINE Line taskLine(uint group, Task task) { return findLine(group / MIDDLE, task.line); }

INLINE uint sourceOffset(uint group, Task task) {
  const Line line = taskLine(group, task);
  return (MIDDLE > 1 ? line.home : line.source) + segmentOffset(group) + columnOffset(task.low);
}

INLINE void loadRound(Complex* v, global const Complex* data, uint group, uint round, Table tables) {
  const Stage stage = ROW_FIRST;
  if (round >= roundCount(stage) || !hasTask(stage, round)) return;
  loadPoints(v + firstPoint(stage, round), data + sourceOffset(group, findTask(stage, round, tables)),
             stage.radix, columnOffset(stage.stride));
}

INLINE Complex lowTwist(Table tables, uint group, Task task) {
  return loadPair(groupTable(tables, group) + LOW_TWISTS + task.low);
}

INLINE_LATE void startRow(Complex* v, global const Complex* data, uint group, local Slot* slots, Table tables,
                          global volatile Status* status) {
  const Stage stage = ROW_FIRST;
  Table table = groupTable(tables, group);
  Twiddle twiddles[ROW_FIRST_RADIX];
  loadTwiddles(twiddles, stage.twiddleCount, table, 1);
  Complex twist = lowTwist(tables, group, taskOrFirst(stage, 0, tables));
  UNROLL for (uint round = 0; round < ROUNDS_AHEAD; ++round) loadRound(v, data, group, round, tables);
  UNROLL for (uint round = 0; round < roundCount(stage); ++round) {
    if (hasTask(stage, round)) {
      Complex* points = v + firstPoint(stage, round);
      const Task task = findTask(stage, round, tables);
      if (round > 0) twist = lowTwist(tables, group, task);
      awaitPoints(points, data + sourceOffset(group, task), stage.radix, columnOffset(stage.stride),
                  FROM_COLUMNS, status);
      const Complex ofImaginary = scale(timesI(twist), taskLine(group, task).sign);
      UNROLL for (uint i = 0; i < stage.radix; ++i) points[i] = combine(points[i], twist, ofImaginary);
      TRANSFORM(ROW_FIRST_RADIX, 1)(points, twiddles);
      PUT_ROUND(stage);
    }
    loadRound(v, data, group, round + ROUNDS_AHEAD, tables);
  }
}

// Their product is -z/4 for the first point of a task of the last stage.
typedef struct {
  Complex ofRow, ofBlock;
} Roots;

INLINE Roots loadRoots(Table tables, uint group, Task task) {
  return (Roots){loadPair(groupTable(tables, group) + PAIR_TWIST),
                 loadPair(tables + PAIR_ROOTS + task.block)};
}

// A transformed factor is kept as its threads hold it: spectrum[group][point][task].
INLINE uint spectrumOffset(uint group, uint round) {
  return group * 2 * SEGMENT + taskIndex(ROW_LAST, round);
}

// Less the same point of `less`, unless that is null.
INLINE Complex loadFactor(global const Complex* spectrum, global const Complex* less, uint first,
                          uint point) {
  const Complex factor = loadStreaming(spectrum + first + point * ROW_LAST.blocks);
  return subtract(factor, less != 0 ? loadStreaming(less + first + point * ROW_LAST.blocks) : 0);
}

// The turn between the two transforms. With E and O the transforms of the even and odd words at the root z,
// the lines hold a = E + iO and b = E - iO. The product of two such numbers is (a a' + e, b b' + e), where
// e = -(1 + z)/4 (a - b)(a' - b').
// A stored factor is loaded pair by pair, since the data fills half of the registers.
INLINE void multiplyRound(Complex* v, bool squaring, global const Complex* spectrum,
                          global const Complex* less, uint group, uint round, Roots roots, local Slot* slots,
                          Table tables) {
  const Stage stage = ROW_LAST;
  const Complex root = multiply(roots.ofRow, roots.ofBlock);
  UNROLL for (uint digit = 0; digit < stage.radix; ++digit) {
    Complex* a = v + firstPoint(stage, round) + digit;
    Complex* b = a + stage.radix;
    const Complex ofA = squaring ? *a : loadFactor(spectrum, less, spectrumOffset(group, round), digit);
    const Complex ofB =
        squaring ? *b : loadFactor(spectrum, less, spectrumOffset(group, round), stage.radix + digit);
    Complex weight = timesUnitRoot(root, digit, stage.radix);
    weight.x -= 0.25;
    const Complex extra = multiply(multiply(subtract(*a, *b), subtract(ofA, ofB)), weight);
    *a = multiplyAdd(*a, ofA, extra);
    *b = multiplyAdd(*b, ofB, extra);
  }
  TRANSFORM_HELD_LINES(stage, ROW_LAST_RADIX, 0, 0, INVERSE)
  PUT_ROUND(stage);
}

INLINE void storeRound(Complex* v, global Complex* data, uint round, uint group, Task task, Complex twist,
                       local Slot* slots, Table tables) {
  const Stage stage = ROW_FIRST;
  Complex* points = v + firstPoint(stage, round);
  const Line line = taskLine(group, task);
  twist = scale(conjugate(twist), ROW_SCALE);
  const Complex ofReal = conjugateBy(twist, line.sign), ofImaginary = conjugateBy(timesI(twist), line.sign);
  UNROLL for (uint i = 0; i < stage.radix; ++i) {
    const Complex ofDigit = isPacked(stage) ? groupTable(tables, group)[DIGIT_TWISTS + i] : NOTED_TWISTS[i];
    points[i] = combine(multiply(points[i], ofDigit), ofReal, ofImaginary);
  }
  storePoints(points, data + (line.home + segmentOffset(group) + columnOffset(task.low)), stage.radix,
              columnOffset(stage.stride));
}

INLINE_LATE void finishRow(Complex* v, global Complex* data, uint group, local Slot* slots, Table tables) {
  if (!isPacked(ROW_FIRST) && threadIndex() < ROW_FIRST.radix)
    startCopy(NOTED_TWISTS + threadIndex(), groupTable(tables, group) + DIGIT_TWISTS + threadIndex());
  if (ROW_PREFETCH != 0) prefetchRow(data, group + ROW_PREFETCH);
  if (ROW_PREFETCH != 0 && group + ROW_PREFETCH < ROW_GROUPS && threadIndex() == ROW_THREADS - 1) {
    prefetchPoints(groupTable(tables, group + ROW_PREFETCH), PAIR_TWIST + 1);
  }
  Complex twist;
  ROW_STEPS_BACK(twist = lowTwist(tables, group, task);
                 awaitCopies(), storeRound(v, data, round, group, task, twist, slots, tables))
}

INLINE_LATE void squareRow(global Complex* data, uint group, local Slot* slots, Table tables,
                           global volatile Status* status) {
  Complex v[ROW_POINTS] = {0};
  startRow(v, data, group, slots, tables, status);
  Roots roots;
  ROW_STEPS(roots = loadRoots(tables, group, task),
            multiplyRound(v, true, 0, 0, group, round, roots, slots, tables))
  finishRow(v, data, group, slots, tables);
}

#ifdef WITH_squareRows
KERNEL(ROW_THREADS) squareRows(global Complex* data, Table tables) {
  DECLARE_SLOTS(ROW_SLOTS);
  squareRow(data, get_group_id(0), slots, tables, 0);
}
#endif

#ifdef WITH_transformRows
KERNEL(ROW_THREADS) transformRows(global Complex* data, Table tables, global Complex* spectrum) {
  DECLARE_SLOTS(ROW_SLOTS);
  Complex v[ROW_POINTS] = {0};
  const uint group = get_group_id(0);
  startRow(v, data, group, slots, tables, 0);
  ROW_STEPS(, storePoints(v + firstPoint(ROW_LAST, round), spectrum + spectrumOffset(group, round),
                          2 * ROW_LAST_RADIX, ROW_LAST.blocks))
}
#endif

#ifdef WITH_multiplyRows
KERNEL(ROW_THREADS)
multiplyRows(global Complex* data, Table tables, global Complex* spectrum, global Complex* less) {
  DECLARE_SLOTS(ROW_SLOTS);
  Complex v[ROW_POINTS] = {0};
  const uint group = get_group_id(0);
  startRow(v, data, group, slots, tables, 0);
  Roots roots;
  ROW_STEPS(roots = loadRoots(tables, group, task),
            multiplyRound(v, false, spectrum, less, group, round, roots, slots, tables))
  finishRow(v, data, group, slots, tables);
}
#endif
