// Many iterations in one launch, by groups that all fit the device at once. A barrier between them
// costs a fraction of a launch, and the instructions and twiddles stay in the caches.

#ifdef WITH_iterate
// Does the column pass and then the row pass `count` times; with a count of 0, only a column pass.
KERNEL(COLUMN_THREADS)
iterate(global Complex* data, Table tables, global int* words, global volatile ulong* carries,
        global volatile Status* status, ulong4 modulusBits, uint8 stepBits, uint arrivals, uint count) {
  const Modulus modulus = asModulus(modulusBits);
  Steps steps = asSteps(stepBits);
  if (!PTX) steps.fromWords = steps.toWords = false;  // there, those steps have kernels of their own
  local Slot slots[COLUMN_SLOTS > ROW_SLOTS ? COLUMN_SLOTS : ROW_SLOTS];
  const uint group = get_group_id(0);
  // Tile 0 waits for the last tile, so its group takes no other.
  const uint tileStep = group == 0 ? TILE_COUNT : RESIDENT_GROUPS - 1;
  uint error = 0;
  do {
    for (uint tile = group; tile < TILE_COUNT; tile += tileStep) {
      passTile(data, words, carries, status, tile, modulus, steps, &error, slots, tables);
      // Half a pass ends with other slots than the next tile's starts with.
      if (steps.fromWords || steps.toWords) barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (PTX && count == 0) break;
    waitForAllGroups(status, arrivals += RESIDENT_GROUPS);
    for (uint row = group; row < ROW_GROUPS; row += RESIDENT_GROUPS) squareRow(data, row, slots, tables);
    waitForAllGroups(status, arrivals += RESIDENT_GROUPS);
    steps.shift = doubled(steps.shift, modulus);
    steps.tag = nextTag(steps.tag);
    steps.awaitedTag = nextTag(steps.awaitedTag);
  } while (--count != 0);
  reportError(status, error, status->largestError);
}
#endif
