// The row pass: a group takes one segment of one channel down to its leaves, multiplies those, and goes back.

#define FOR_EACH_TASK(count) ROLLED for (uint task = threadIndex(); task < (count); task += ROW_THREADS)

// Only the stage before the leaves' may hand its points on within each run of 32 threads.
INLINE bool staysWithin32(Stage stage) { return stage.stride == BUNCH && pointCount(stage) == BUNCH; }

INLINE void rowStages(Stage top, uint segment, uint channel, global Data* plane, local Slot* slots,
                      Table tables, int direction) {
  const uint node = SEGMENT_COUNT + segment;
  plane += segmentOffset(segment);
  ROLLED for (uint step = 0; step < top.repeats; ++step) {
    const uint which = direction == FORWARD ? step : top.repeats - 1 - step;
    if (direction == INVERSE) synchronize(staysWithin32(stageBelow(top, which)));
    FOR_EACH_TASK(top.blocks* top.stride) {
      if (channel < PRIMES) {
        stageTaskModular(top, which, task, node, false, channel, plane, slots, tables, direction);
      } else {
        stageTaskApproximate(top, which, task, node, false, channel, plane, slots, tables, direction);
      }
    }
    if (direction == FORWARD) synchronize(staysWithin32(stageBelow(top, which)));
  }
}

#define ROW_STAGE(levels, blocks, stride, repeats, direction) \
  rowStages((Stage){levels, blocks, stride, repeats}, segment, channel, plane, slots, tables, direction);

// One channel comes after another, so that the groups of a compute unit run the same code. Mixing them gains
// nothing: integers and floating point hardly overlap.
INLINE uint channelOfGroup(uint group) { return group / SEGMENT_COUNT; }
INLINE uint segmentOfGroup(uint group) { return group % SEGMENT_COUNT; }

// Groups start in the order of their numbers, so each fetches the data of the one that is ROW_PREFETCH later.
INLINE void prefetchSegment(global const Data* data, uint group) {
  const uint columns = PANEL < SEGMENT ? PANEL : SEGMENT, channel = channelOfGroup(group);
  if (ROW_PREFETCH == 0 || channel >= CHANNELS) return;
  data += planeOffset(channel) + segmentOffset(segmentOfGroup(group));
  FOR_EACH_TASK(SEGMENT / columns) {
    prefetchBytes(data + columnOffset(task * PANEL), columns * sizeof(Data));
  }
}

INLINE void passSegment(global Data* data, local Slot* slots, Table tables, LeafWork work,
                        global Data* spectrum, global const Data* less) {
  const uint group = get_group_id(0), segment = segmentOfGroup(group), channel = channelOfGroup(group);
  global Data* plane = data + planeOffset(channel);
  ROW_STAGES(ROW_STAGE)
  FOR_EACH_TASK(SEGMENT / BUNCH) {
    if (channel < PRIMES) {
      leafTaskModular(task, segment, channel, slots, tables, work, spectrum, less);
    } else {
      leafTaskApproximate(task, segment, channel, slots, tables, work, spectrum, less);
    }
  }
  prefetchSegment(data, group + ROW_PREFETCH);
  if (work == KEEP) return;
  ROW_STAGES_BACK(ROW_STAGE)
}

#ifdef WITH_squareRows
KERNEL(ROW_THREADS) squareRows(global Data* data, Table tables) {
  DECLARE_SLOTS(ROW_SLOTS);
  passSegment(data, slots, tables, SQUARE, 0, 0);
}
#endif

#ifdef WITH_transformRows
KERNEL(ROW_THREADS) transformRows(global Data* data, Table tables, global Data* spectrum) {
  DECLARE_SLOTS(ROW_SLOTS);
  passSegment(data, slots, tables, KEEP, spectrum, 0);
}
#endif

#ifdef WITH_multiplyRows
KERNEL(ROW_THREADS) multiplyRows(global Data* data, Table tables, global Data* spectrum, global Data* less) {
  DECLARE_SLOTS(ROW_SLOTS);
  passSegment(data, slots, tables, MULTIPLY, spectrum, less);
}
#endif

// The middle pass, for rows too long for a group. A thread takes one column of each segment of a row.
#ifdef WITH_middleForward
INLINE void middlePass(global Data* data, Table tables, int direction) {
  const uint index = get_global_id(0), column = index % SEGMENT, row = index / SEGMENT / CHANNELS;
  const uint channel = index / SEGMENT % CHANNELS;
  if (channel < PRIMES) {
    middleTaskModular(row, column, channel, data + planeOffset(channel), tables, direction);
  } else {
    middleTaskApproximate(row, column, channel, data + planeOffset(channel), tables, direction);
  }
}

KERNEL(MIDDLE_THREADS) middleForward(global Data* data, Table tables) { middlePass(data, tables, FORWARD); }
KERNEL(MIDDLE_THREADS) middleBack(global Data* data, Table tables) { middlePass(data, tables, INVERSE); }
#endif
