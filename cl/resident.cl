// Many iterations in one launch, by groups that all fit the device at once. A barrier between them
// costs a fraction of a launch, and the instructions and twiddles stay in the caches.

#ifdef WITH_iterate
KERNEL(COLUMN_THREADS)
iterate(global Complex* data, Table tables, global volatile ulong* carries, global volatile Status* status,
        Modulus modulus, Shift shift, uint tag, uint awaitedTag, uint arrivals, uint count) {
  local Slot slots[COLUMN_SLOTS > ROW_SLOTS ? COLUMN_SLOTS : ROW_SLOTS];
  const uint group = get_group_id(0);
  // Tile 0 waits for the last tile, so its group takes no other.
  const uint tileStep = group == 0 ? TILE_COUNT : RESIDENT_GROUPS - 1;
  uint error = 0;
  for (; count != 0; --count) {
    for (uint tile = group; tile < TILE_COUNT; tile += tileStep) {
      carryTile(data, carries, status, tile, modulus, shift, tag, awaitedTag, &error, slots, tables);
    }
    waitForAllGroups(status, arrivals += RESIDENT_GROUPS);
    for (uint row = group; row < ROW_GROUPS; row += RESIDENT_GROUPS) squareRow(data, row, slots, tables);
    waitForAllGroups(status, arrivals += RESIDENT_GROUPS);
    shift = doubled(shift, modulus);
    tag = nextTag(tag);
    awaitedTag = nextTag(awaitedTag);
  }
  reportError(status, error, status->largestError);
}
#endif
