// The row pass: a group takes one segment of one channel down to its leaves, multiplies those, and goes back.

#define FOR_EACH_TASK(count) ROLLED for (uint task = threadIndex(); task < (count); task += ROW_THREADS)

// Only the stage before the leaves' may hand its points on within each run of 32 threads.
INLINE bool staysWithin32(Stage stage) { return stage.stride == BUNCH && pointCount(stage) == BUNCH; }

INLINE void rowStage(Stage stage, bool exact, uint segment, uint channel, global Data* data,
                     local Slot* slots, Table tables, int direction) {
  if (direction == INVERSE) synchronize(staysWithin32(stage));
  FOR_EACH_TASK(stage.blocks* stage.stride) {
    if (exact) {
      rowTaskModular(stage, task, segment, channel, data, slots, tables, direction);
    } else {
      rowTaskApproximate(stage, task, segment, channel, data, slots, tables, direction);
    }
  }
  if (direction == FORWARD) synchronize(staysWithin32(stage));
}

// The channels of a segment come in an order that differs from one to the next, so that each compute unit
// gets a mixture, and all its kinds of unit have work.
INLINE uint channelOfGroup(uint group) { return (group + (group / CHANNELS * 0x9e3779b9u >> 24)) % CHANNELS; }

// Groups start in the order of their numbers, so each fetches the data of the one that is ROW_PREFETCH later.
INLINE void prefetchSegment(global const Data* data, uint group) {
  const uint columns = PANEL < SEGMENT ? PANEL : SEGMENT, channel = channelOfGroup(group);
  if (ROW_PREFETCH == 0 || group >= SEGMENT_COUNT * CHANNELS) return;
  for (uint plane = channel; plane < (channel < PRIMES ? channel + 1 : PLANES); ++plane) {
    FOR_EACH_TASK(SEGMENT / columns) {
      prefetchBytes(data + planeOffset(plane) + segmentOffset(group / CHANNELS) + columnOffset(task * PANEL),
                    columns * sizeof(Data));
    }
  }
}

// The leaves' stage has as many twiddles as all the others together, and no other group shares them.
INLINE void prefetchLeafTwiddles(uint segment, uint channel, Table tables) {
  const uint depth = threadIndex(), nodes = SEGMENT / BUNCH << depth,
             first = (SEGMENT_COUNT + segment) * nodes;
  if (ROW_PREFETCH == 0) return;
  if (depth >= LEAF_LEVELS || nodes < 4u << depth) return;
  if (channel < PRIMES) {
    prefetchBytes(tables + MODULAR_TWIDDLES + (channel * LEAF_COUNT + first) / 2,
                  nodes * sizeof(TwiddleModular));
  } else {
    global const TwiddleApproximate* table =
        (global const TwiddleApproximate*)(tables + APPROXIMATE_TWIDDLES) + first / 2;
    prefetchBytes(table, nodes / 2 * sizeof *table);
    if (depth == 0) prefetchBytes(table + LEAF_COUNT / 2, nodes / 2 * sizeof *table);
  }
}

#define ROW_STAGE(levels, blocks, stride, direction)                                                  \
  rowStage((Stage){levels, blocks, stride}, channel < PRIMES, segment, channel, plane, slots, tables, \
           direction);

INLINE void passSegment(global Data* data, local Slot* slots, Table tables, LeafWork work,
                        global Data* spectrum, global const Data* less) {
  const uint group = get_group_id(0), segment = group / CHANNELS, channel = channelOfGroup(group);
  global Data* plane = data + planeOffset(channel);
  prefetchLeafTwiddles(segment, channel, tables);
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

#define ROW_SLOTS (ROW_PLANE_SLOTS * (PLANES - PRIMES))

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
