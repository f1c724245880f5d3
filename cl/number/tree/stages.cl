// A thread's task in each kind of stage. This file is compiled once for each kind of channel; see layout.cl.
// `data` and `slots` start at the channel's first plane. Every argument but the data, the task, the segment
// and the channel is a compile-time constant once the functions are inlined.

INLINE Point loadPoint(global const Data* data, uint planeSize) {
  return fromSlots(loadBits(data), planeCount() == 2 ? loadBits(data + planeSize) : 0);
}

INLINE void storePoint(global Data* data, uint planeSize, Point point) {
  UNROLL for (uint plane = 0; plane < planeCount(); ++plane)
      storeBits(data + plane * planeSize, toSlot(point, plane));
}

INLINE Point takePoint(local const Slot* slot, uint planeSize) {
  return fromSlots(*slot, slot[(planeCount() - 1) * planeSize]);
}

INLINE void putPoint(local Slot* slot, uint planeSize, Point point) {
  UNROLL for (uint plane = 0; plane < planeCount(); ++plane) slot[plane * planeSize] = toSlot(point, plane);
}

// Two neighbours at once, from an even slot.
INLINE void takeTwo(Point* v, local const Slot* slot, uint planeSize) {
  const uint4 first = *(local const uint4*)slot,
              second = *(local const uint4*)(slot + (planeCount() - 1) * planeSize);
  v[0] = fromSlots(first.lo, second.lo);
  v[1] = fromSlots(first.hi, second.hi);
}

INLINE void putTwo(const Point* v, local Slot* slot, uint planeSize) {
  UNROLL for (uint plane = 0; plane < planeCount(); ++plane) {
    *(local uint4*)(slot + plane * planeSize) = (uint4)(toSlot(v[0], plane), toSlot(v[1], plane));
  }
}

// `levels` levels of one node, on `count` of its points. On the spine, each level's first node is on it too.
INLINE void walkLevels(Point* v, uint count, uint levels, const Twiddle* twiddles, bool onSpine, uint channel,
                       int direction) {
  UNROLL for (uint step = 0; step < levels; ++step) {
    const uint depth = direction == FORWARD ? step : levels - 1 - step, apart = count / 2 >> depth;
    if (onSpine) {
      UNROLL for (uint i = 0; i < count / 2; ++i) {
        if (i < apart && direction == FORWARD) downSpine(v + i, v + i + apart, channel);
        if (i < apart && direction == INVERSE) upSpine(v + i, v + i + apart, channel);
      }
    }
    UNROLL for (uint part = 0; part < 2; ++part) {
      if (part == 0 && onSpine) continue;
      UNROLL for (uint i = 0; i < count / 2; ++i) {
        const uint block = i / apart;
        if ((block != 0) != part) continue;
        Point* x = v + block * apart + i;
        const Twiddle twiddle = twiddles[(1 << depth) + block];
        const bool turned = depth > 0 && block % 2 == 0;
        if (direction == FORWARD) down(x, x + apart, twiddle, turned, channel);
        if (direction == INVERSE) up(x, x + apart, twiddle, turned, channel);
      }
    }
  }
}

// The last stage, whose stride is 1, meets the data; the others stay in local memory.
INLINE void columnTask(Stage stage, uint task, uint channel, global Data* data, local Slot* slots,
                       Table tables, int direction) {
  const uint count = pointCount(stage), column = task % TILE, block = task / TILE / stage.stride;
  const uint row = block * count * stage.stride + task / TILE % stage.stride;
  data += rowOffset(row) + column;
  Point v[MOST_POINTS];
  Twiddle twiddles[MOST_POINTS];
  loadTwiddles(twiddles, stage.levels, stage.blocks + block, channel, tables);
  UNROLL for (uint i = 0; i < count; ++i) {
    v[i] = stage.stride == 1 && direction == INVERSE
               ? loadPoint(data + rowOffset(i), planeOffset(1))
               : takePoint(slots + tileSlot(row * TILE + column, i * stage.stride * TILE), TILE_SLOTS);
  }
  walkLevels(v, count, stage.levels, twiddles, block == 0, channel, direction);
  UNROLL for (uint i = 0; i < count; ++i) {
    if (stage.stride == 1 && direction == FORWARD) {
      storePoint(data + rowOffset(i), planeOffset(1), v[i]);
    } else {
      putPoint(slots + tileSlot(row * TILE + column, i * stage.stride * TILE), TILE_SLOTS, v[i]);
    }
  }
}

// Straight from memory to memory.
INLINE void middleTask(uint row, uint column, uint channel, global Data* data, Table tables, int direction) {
  data += rowOffset(row) + columnOffset(column);
  Point v[MIDDLE];
  Twiddle twiddles[MIDDLE + 1];
  loadTwiddles(twiddles, max(MIDDLE_LEVELS, 1), ROW_COUNT + row, channel, tables);
  UNROLL for (uint i = 0; i < MIDDLE; ++i) v[i] = loadPoint(data + columnOffset(i * SEGMENT), planeOffset(1));
  walkLevels(v, MIDDLE, MIDDLE_LEVELS, twiddles, row == 0, channel, direction);
  UNROLL for (uint i = 0; i < MIDDLE; ++i) storePoint(data + columnOffset(i * SEGMENT), planeOffset(1), v[i]);
}

// The first stage, which has one block, meets the data.
INLINE void rowTask(Stage stage, uint task, uint segment, uint channel, global Data* data, local Slot* slots,
                    Table tables, int direction) {
  const uint count = pointCount(stage), block = stage.blocks == 1 ? 0 : task / stage.stride;
  const uint column = task + block * (count - 1) * stage.stride;
  data += segmentOffset(segment) + columnOffset(column);
  slots += rowSlot(column);
  Point v[MOST_POINTS];
  Twiddle twiddles[MOST_POINTS];
  loadTwiddles(twiddles, stage.levels, (SEGMENT_COUNT + segment) * stage.blocks + block, channel, tables);
  UNROLL for (uint i = 0; i < count; ++i) {
    v[i] = stage.blocks == 1 && direction == FORWARD
               ? loadPoint(data + columnOffset(i * stage.stride), planeOffset(1))
               : takePoint(slots + rowSlot(i * stage.stride), ROW_PLANE_SLOTS);
  }
  walkLevels(v, count, stage.levels, twiddles, (segment | block) == 0, channel, direction);
  UNROLL for (uint i = 0; i < count; ++i) {
    if (stage.blocks == 1 && direction == INVERSE) {
      storePoint(data + columnOffset(i * stage.stride), planeOffset(1), v[i]);
    } else {
      putPoint(slots + rowSlot(i * stage.stride), ROW_PLANE_SLOTS, v[i]);
    }
  }
}

// The last levels and the products, on BUNCH points in a row. `less`, unless null, is subtracted from the
// factor.
INLINE void leafTask(uint task, uint segment, uint channel, local Slot* slots, Table tables, LeafWork work,
                     global Data* spectrum, global const Data* less) {
  const uint tasks = LEAF_TASKS, planeSize = WORDS / 2, first = spectrumOffset(task, 0, segment, channel);
  const bool onSpine = (segment | task) == 0;
  slots += rowSlot(task * BUNCH);
  Point v[BUNCH];
  Twiddle twiddles[1 << LEAF_LEVELS];
  loadTwiddles(twiddles, LEAF_LEVELS, (SEGMENT_COUNT + segment) * tasks + task, channel, tables);
  UNROLL for (uint i = 0; i < BUNCH; i += 2) takeTwo(v + i, slots + i, ROW_PLANE_SLOTS);
  walkLevels(v, BUNCH, LEAF_LEVELS, twiddles, onSpine, channel, FORWARD);
  if (work == KEEP) {
    UNROLL for (uint i = 0; i < BUNCH; ++i)
        storePoint(spectrum + first + i * tasks, planeSize, asFactor(v[i], channel));
    return;
  }
  UNROLL for (uint leaf = 0; leaf < 1 << LEAF_LEVELS; ++leaf) {
    const uint offset = first + leaf * LEAF * tasks;
    Point factor[LEAF];
    if (work == MULTIPLY) {
      UNROLL for (uint i = 0; i < LEAF; ++i) factor[i] = loadPoint(spectrum + offset + i * tasks, planeSize);
    }
    if (work == MULTIPLY && less != 0) {
      UNROLL for (uint i = 0; i < LEAF; ++i) {
        factor[i] = difference(factor[i], loadPoint(less + offset + i * tasks, planeSize), channel);
      }
    }
    multiplyLeaf(v + leaf * LEAF, factor, work == SQUARE, twiddles[((1 << LEAF_LEVELS) + leaf) / 2],
                 LEAF_LEVELS > 1 && leaf / 2 % 2 == 0, leaf % 2 != 0, onSpine && leaf < 2, channel);
  }
  walkLevels(v, BUNCH, LEAF_LEVELS, twiddles, onSpine, channel, INVERSE);
  UNROLL for (uint i = 0; i < BUNCH; i += 2) putTwo(v + i, slots + i, ROW_PLANE_SLOTS);
}
