// Many iterations in one launch, by groups that all fit the device at once. They wait only for the points
// that they need (handover.cl), and the instructions and twiddles stay in the caches.

#ifdef WITH_iterate
#define LAG_NANOSECONDS 250

// Does the column pass and then the row pass `count` times; with a count of 0, only a column pass.
KERNEL(COLUMN_THREADS)
iterate(global Complex* data, Table tables, global StoredWord* words, global volatile ulong* carries,
        global volatile Status* status, ulong4 modulusBits, uint8 stepBits, uint count) {
  const Modulus modulus = asModulus(modulusBits);
  Steps steps = asSteps(stepBits);
  if (!PTX) steps.fromWords = steps.toWords = false;  // there, those steps have kernels of their own
  DECLARE_SLOTS(COLUMN_SLOTS > ROW_SLOTS ? COLUMN_SLOTS : ROW_SLOTS);
  const uint group = get_group_id(0);
  // Tile 0 waits for the last tile, so its group takes no other.
  const uint tileStep = group == 0 ? TILE_COUNT : RESIDENT_GROUPS - 1;
  // Groups that share a compute unit start a pass in turn, so that one computes while the next loads.
  const uint lag = group / COMPUTE_UNITS * LAG_NANOSECONDS;
  uint done = 0;
  do {
    steps.tag = tagAfter(asSteps(stepBits).tag, done);
    steps.awaitedTag = tagAfter(asSteps(stepBits).awaitedTag, done);
    yieldFor(lag);
    for (uint tile = group; tile < TILE_COUNT; tile += tileStep) {
      passTile(data, words, carries, status, tile, modulus, steps, slots, tables);
      // Half a pass ends with other slots than the next tile's starts with.
      if (steps.fromWords || steps.toWords) barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (PTX && count == 0) break;
    awaitPass(data + findLine(group, 0).source + columnOffset(latePosition(WIDTH)), group < ROW_GROUPS,
              FROM_COLUMNS, status);
    yieldFor(lag);
    for (uint row = group; row < ROW_GROUPS; row += RESIDENT_GROUPS) {
      squareRow(data, row, slots, tables, status);
    }
    awaitPass(data + columnOffset(group * TILE) + rowOffset(latePosition(HEIGHT / 2), 0), group < TILE_COUNT,
              FROM_ROWS, status);
    steps.shift = doubled(steps.shift, modulus);
    steps.tripling >>= 1;
  } while (++done < count);
}
#endif
