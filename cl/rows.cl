// The row pass: the two lines of a frequency k are twisted by root(k * column, points), transformed,
// multiplied point by point, and taken back. With a middle pass, a group takes one segment of a row.

#define ROW_GROUPS (ROW_COUNT * MIDDLE)

// A group's own table: the first stage's twiddles; for each digit and each `low` of that stage the
// twist (the former inverted and divided by the number of points); and -root(k, points) / 4.
#define DIGIT_TWISTS (ROW_FIRST.twiddleCount)
#define LOW_TWISTS (DIGIT_TWISTS + ROW_FIRST.radix)
#define PAIR_TWIST (LOW_TWISTS + ROW_FIRST.stride)

INLINE Table groupTable(Table tables, uint group) { return tables + ROW_TABLES + group * (PAIR_TWIST + 1); }

// A load that hits the first cache still queues behind the neighbouring group's misses. So a pass that
// streams from main memory, and fetches ahead, copies what it needs later to the end of its slots: its
// table from DIGIT_TWISTS on, then the pair roots. On an H100 that saves 2% at 8M.
#define NOTED_TWISTS (PAIR_TWIST + 1 - DIGIT_TWISTS)
#define NOTES ((local Complex*)slots + ROW_FIRST.lines * ROW_FIRST.pitch)

INLINE void takeNotes(local Complex* notes, Table source, uint count) {
  UNROLL for (uint first = 0; first < count; first += ROW_THREADS) {
    const uint index = first + threadIndex();
    if (index < count) notes[index] = source[index];
  }
}

INLINE Complex laterTwist(Table table, uint index, local Slot* slots) {
  return ROW_PREFETCH ? NOTES[index - DIGIT_TWISTS] : table[index];
}

INLINE Complex pairRoot(Table tables, uint block, local Slot* slots) {
  return ROW_PREFETCH ? NOTES[NOTED_TWISTS + block] : tables[PAIR_ROOTS + block];
}

INLINE uint segmentOffset(uint group) { return columnOffset(group % MIDDLE * SEGMENT); }

INLINE void prefetchRow(global const Complex* data, uint group) {
  const uint panel = threadIndex(), columns = PANEL < SEGMENT ? PANEL : SEGMENT;
  if (group < ROW_GROUPS && panel < SEGMENT / columns) {
    prefetchPoints(data + rowOffset(group / MIDDLE, 0) + segmentOffset(group) + columnOffset(panel * PANEL),
                   2 * columns);
  }
}

INLINE Line taskLine(uint group, Task task) { return findLine(group / MIDDLE, task.line); }

INLINE_LATE void rowsForward(Complex* v, global const Complex* data, uint group, local Slot* slots,
                             Table tables) {
  const Stage stage = ROW_FIRST;
  Table table = groupTable(tables, group);
  FOR_EACH_ROUND(stage) {
    Complex* points = v + firstPoint(stage, round);
    const Task task = findTask(stage, round, tables);
    const Line line = taskLine(group, task);
    const uint start = (MIDDLE > 1 ? line.home : line.source) + segmentOffset(group);
    loadPoints(points, data + (start + columnOffset(task.low)), stage.radix, columnOffset(stage.stride));
  }
  if (ROW_PREFETCH) {
    takeNotes(NOTES, table + DIGIT_TWISTS, NOTED_TWISTS);
    takeNotes(NOTES + NOTED_TWISTS, tables + PAIR_ROOTS, ROW_LAST.blocks);
    prefetchRow(data, group + ROW_PREFETCH);
  }
  FOR_EACH_ROUND(stage) {
    Complex* points = v + firstPoint(stage, round);
    const Task task = findTask(stage, round, tables);
    const Complex twist = table[LOW_TWISTS + task.low];
    const Complex ofImaginary = scale(timesI(twist), taskLine(group, task).sign);
    Twiddle twiddles[ROW_FIRST_RADIX];
    loadTwiddles(twiddles, stage.twiddleCount, table, 1);
    UNROLL for (uint i = 0; i < stage.radix; ++i) points[i] = combine(points[i], twist, ofImaginary);
    TRANSFORM(ROW_FIRST_RADIX, 1)(points, twiddles);
  }
  ROW_STEPS(STEP)
}

INLINE_LATE void rowsBack(Complex* v, global Complex* data, uint group, local Slot* slots, Table tables) {
  FIRST_STAGE(ROW_LAST, ROW_LAST_RADIX, INVERSE)
  ROW_STEPS_BACK(STEP)
  const Stage stage = ROW_FIRST;
  Table table = groupTable(tables, group);
  FOR_EACH_ROUND(stage) {
    Complex* points = v + firstPoint(stage, round);
    const Task task = findTask(stage, round, tables);
    const Line line = taskLine(group, task);
    const Complex twist = conjugate(laterTwist(table, LOW_TWISTS + task.low, slots));
    const Complex ofReal = conjugateBy(twist, line.sign), ofImaginary = conjugateBy(timesI(twist), line.sign);
    UNROLL for (uint i = 0; i < stage.radix; ++i) {
      points[i] =
          combine(multiply(points[i], laterTwist(table, DIGIT_TWISTS + i, slots)), ofReal, ofImaginary);
    }
    storePoints(points, data + (line.home + segmentOffset(group) + columnOffset(task.low)), stage.radix,
                columnOffset(stage.stride));
  }
}

// With E and O the transforms of the even and odd words at the root z, the lines hold a = E + iO and
// b = E - iO. The product of two such numbers is (a a' + e, b b' + e), e = -(1 + z)/4 (a - b)(a' - b').
INLINE_LATE void multiplyLines(Complex* v, const Complex* factor, uint group, local Slot* slots,
                               Table tables) {
  const Stage stage = ROW_LAST;
  FOR_EACH_ROUND(stage) {
    const Complex root = multiply(laterTwist(groupTable(tables, group), PAIR_TWIST, slots),
                                  pairRoot(tables, findTask(stage, round, tables).block, slots));
    UNROLL for (uint digit = 0; digit < stage.radix; ++digit) {
      const uint a = firstPoint(stage, round) + digit, b = a + stage.radix;
      Complex weight = timesUnitRoot(root, digit, stage.radix);
      weight.x -= 0.25;
      const Complex extra = multiply(multiply(subtract(v[a], v[b]), subtract(factor[a], factor[b])), weight);
      v[a] = multiplyAdd(v[a], factor[a], extra);
      v[b] = multiplyAdd(v[b], factor[b], extra);
    }
  }
}

INLINE_LATE void squareRow(global Complex* data, uint group, local Slot* slots, Table tables) {
  Complex v[ROW_POINTS] = {0};
  rowsForward(v, data, group, slots, tables);
  multiplyLines(v, v, group, slots, tables);
  rowsBack(v, data, group, slots, tables);
}

// A transformed factor is kept as its threads hold it: spectrum[group][point][task].
#define SPECTRUM_OF_TASK (spectrum + group * 2 * SEGMENT + taskIndex(ROW_LAST, round))

#ifdef WITH_squareRows
KERNEL(ROW_THREADS) squareRows(global Complex* data, Table tables) {
  local Slot slots[ROW_SLOTS];
  squareRow(data, get_group_id(0), slots, tables);
}
#endif

#ifdef WITH_transformRows
KERNEL(ROW_THREADS) transformRows(global Complex* data, Table tables, global Complex* spectrum) {
  local Slot slots[ROW_SLOTS];
  Complex v[ROW_POINTS] = {0};
  const uint group = get_group_id(0);
  rowsForward(v, data, group, slots, tables);
  FOR_EACH_ROUND(ROW_LAST)
    storePoints(v + firstPoint(ROW_LAST, round), SPECTRUM_OF_TASK, 2 * ROW_LAST_RADIX, ROW_LAST.blocks);
}
#endif

#ifdef WITH_multiplyRows
KERNEL(ROW_THREADS) multiplyRows(global Complex* data, Table tables, global Complex* spectrum) {
  local Slot slots[ROW_SLOTS];
  Complex v[ROW_POINTS] = {0}, factor[ROW_POINTS] = {0};
  const uint group = get_group_id(0);
  rowsForward(v, data, group, slots, tables);
  FOR_EACH_ROUND(ROW_LAST)
    loadPoints(factor + firstPoint(ROW_LAST, round), SPECTRUM_OF_TASK, 2 * ROW_LAST_RADIX, ROW_LAST.blocks);
  multiplyLines(v, factor, group, slots, tables);
  rowsBack(v, data, group, slots, tables);
}
#endif
