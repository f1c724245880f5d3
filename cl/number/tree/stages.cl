// A thread's task in each kind of stage. This file is compiled once for each kind of channel; see layout.cl.
// `data` and `slots` start at the channel's plane. Every argument but the data, the task, the node
// or segment, the channel and `which` is a compile-time constant once the functions are inlined.

INLINE Point loadPoint(global const Data* data) { return fromSlot(loadBits(data)); }
INLINE void storePoint(global Data* data, Point point) { storeBits(data, as_uint2(point)); }

// Two neighbours at once, from an even slot.
INLINE void takeTwo(Point* v, local const Slot* slot) {
  const uint4 both = *(local const uint4*)slot;
  v[0] = fromSlot(both.lo);
  v[1] = fromSlot(both.hi);
}

INLINE void putTwo(const Point* v, local Slot* slot) {
  *(local uint4*)slot = (uint4)(as_uint2(v[0]), as_uint2(v[1]));
}

// Of `levels` levels below one node, with `count` points: each level's first node, or all the others.
INLINE void walkNodes(Point* v, uint count, uint levels, const Twiddle* twiddles, bool first, bool onSpine,
                      uint channel, int direction) {
  UNROLL for (uint step = 0; step < levels; ++step) {
    const uint depth = direction == FORWARD ? step : levels - 1 - step, apart = count / 2 >> depth;
    UNROLL for (uint i = 0; i < count / 2; ++i) {
      const uint block = i / apart;
      if ((block == 0) != first) continue;
      Point* x = v + block * apart + i;
      const Twiddle twiddle = twiddles[(1 << depth) + block];
      const bool turned = depth > 0 && block % 2 == 0;
      if (onSpine && direction == FORWARD) downSpine(x, x + apart, channel);
      if (onSpine && direction == INVERSE) upSpine(x, x + apart, channel);
      if (!onSpine && direction == FORWARD) down(x, x + apart, twiddle, turned, channel);
      if (!onSpine && direction == INVERSE) up(x, x + apart, twiddle, turned, channel);
    }
  }
}

// If the node is on the spine, so are the first ones below it. They come in one piece, which takes one
// branch.
INLINE void walkLevels(Point* v, uint count, uint levels, const Twiddle* twiddles, bool onSpine, uint channel,
                       int direction) {
  if (direction == INVERSE) walkNodes(v, count, levels, twiddles, false, false, channel, direction);
  if (__builtin_expect(onSpine, false)) {
    walkNodes(v, count, levels, twiddles, true, true, channel, direction);
  } else {
    walkNodes(v, count, levels, twiddles, true, false, channel, direction);
  }
  if (direction == FORWARD) walkNodes(v, count, levels, twiddles, false, false, channel, direction);
}

// Fetches a task's points, or puts them back, and returns the number of their node within the stage. The
// columns' last stage meets the data, as does the rows' first; the others stay in local memory.
INLINE uint movePoints(Point* v, bool fetching, Stage stage, uint task, bool inColumns, global Data* data,
                       local Slot* slots, int direction) {
  const uint count = pointCount(stage), lines = inColumns ? TILE : 1;
  const uint block = stage.blocks == 1 ? 0 : task / lines / stage.stride;
  const uint first = task / lines + block * (count - 1) * stage.stride;
  const bool meetsData = inColumns ? stage.stride == 1 && fetching == (direction == INVERSE)
                                   : stage.blocks == 1 && fetching == (direction == FORWARD);
  data += inColumns ? rowOffset(first) + task % lines : columnOffset(first);
  UNROLL for (uint i = 0; i < count; ++i) {
    const uint further = i * stage.stride;
    global Data* point = data + (inColumns ? rowOffset(further) : columnOffset(further));
    local Slot* slot = inColumns ? tileSlot(slots, first * TILE + task % lines, further * TILE)
                                 : slots + rowSlot(first) + rowSlot(further);
    if (fetching) v[i] = meetsData ? loadPoint(point) : fromSlot(*slot);
    if (!fetching && meetsData) storePoint(point, v[i]);
    if (!fetching && !meetsData) *slot = as_uint2(v[i]);
  }
  return block;
}

// The same for stage `which` of those from `top` down. Written as a loop, this would lose its constants.
INLINE uint movePointsOf(Point* v, bool fetching, Stage top, uint which, uint task, bool inColumns,
                         global Data* data, local Slot* slots, int direction) {
  if (top.repeats > 2 && which == 2)
    return movePoints(v, fetching, stageBelow(top, 2), task, inColumns, data, slots, direction);
  if (top.repeats > 1 && which == 1)
    return movePoints(v, fetching, stageBelow(top, 1), task, inColumns, data, slots, direction);
  return movePoints(v, fetching, top, task, inColumns, data, slots, direction);
}

// A task of that stage, on a line that belongs to `node`. The stages share the code of their levels, since a
// pass that outgrows the instruction cache is bound by fetching its instructions.
INLINE void stageTask(Stage top, uint which, uint task, uint node, bool inColumns, uint channel,
                      global Data* data, local Slot* slots, Table tables, int direction) {
  Point v[MOST_POINTS];
  Twiddle twiddles[MOST_POINTS];
  node = node * stageBelow(top, which).blocks +
         movePointsOf(v, true, top, which, task, inColumns, data, slots, direction);
  loadTwiddles(twiddles, top.levels, node, channel, tables);
  walkLevels(v, pointCount(top), top.levels, twiddles, isOnSpine(node), channel, direction);
  movePointsOf(v, false, top, which, task, inColumns, data, slots, direction);
}

// Straight from memory to memory.
INLINE void middleTask(uint row, uint column, uint channel, global Data* data, Table tables, int direction) {
  data += rowOffset(row) + columnOffset(column);
  Point v[MIDDLE];
  Twiddle twiddles[MIDDLE + 1];
  loadTwiddles(twiddles, max(MIDDLE_LEVELS, 1), ROW_COUNT + row, channel, tables);
  UNROLL for (uint i = 0; i < MIDDLE; ++i) v[i] = loadPoint(data + columnOffset(i * SEGMENT));
  walkLevels(v, MIDDLE, MIDDLE_LEVELS, twiddles, row == 0, channel, direction);
  UNROLL for (uint i = 0; i < MIDDLE; ++i) storePoint(data + columnOffset(i * SEGMENT), v[i]);
}

// The last levels and the products, on BUNCH points in a row. `less`, unless null, is subtracted from the
// factor.
INLINE void leafTask(uint task, uint segment, uint channel, local Slot* slots, Table tables, LeafWork work,
                     global Data* spectrum, global const Data* less) {
  const uint tasks = LEAF_TASKS, first = spectrumOffset(task, 0, segment, channel);
  const bool onSpine = (segment | task) == 0;
  slots += rowSlot(task * BUNCH);
  Point v[BUNCH];
  Twiddle twiddles[1 << LEAF_LEVELS];
  loadTwiddles(twiddles, LEAF_LEVELS, (SEGMENT_COUNT + segment) * tasks + task, channel, tables);
  UNROLL for (uint i = 0; i < BUNCH; i += 2) takeTwo(v + i, slots + i);
  walkLevels(v, BUNCH, LEAF_LEVELS, twiddles, onSpine, channel, FORWARD);
  if (work == KEEP) {
    UNROLL for (uint i = 0; i < BUNCH; ++i) storePoint(spectrum + first + i * tasks, asFactor(v[i], channel));
    return;
  }
  // The two halves take turns in the first one's registers, again for the instruction cache.
  const uint leaves = 1 << LEAF_LEVELS;
  ROLLED for (uint part = 0; part < 2; ++part) {
    const Twiddle parent = part == 0 ? twiddles[leaves / 2] : twiddles[leaves - 1];
    UNROLL for (uint i = 0; i < leaves / 2; ++i) {
      const uint leaf = part * leaves / 2 + i, offset = first + leaf * LEAF * tasks;
      Point factor[LEAF];
      if (work == MULTIPLY) {
        UNROLL for (uint j = 0; j < LEAF; ++j) factor[j] = loadPoint(spectrum + offset + j * tasks);
      }
      if (work == MULTIPLY && less != 0) {
        UNROLL for (uint j = 0; j < LEAF; ++j) {
          factor[j] = difference(factor[j], loadPoint(less + offset + j * tasks), channel);
        }
      }
      multiplyLeaf(v + i * LEAF, factor, work == SQUARE, parent, LEAF_LEVELS > 1 && part == 0, leaf % 2 != 0,
                   onSpine && leaf < 2, channel);
    }
    UNROLL for (uint i = 0; i < BUNCH / 2; ++i) {
      const Point done = v[i];
      v[i] = v[i + BUNCH / 2];
      v[i + BUNCH / 2] = done;
    }
  }
  walkLevels(v, BUNCH, LEAF_LEVELS, twiddles, onSpine, channel, INVERSE);
  UNROLL for (uint i = 0; i < BUNCH; i += 2) putTwo(v + i, slots + i);
}
