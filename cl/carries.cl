// How the carry out of a run reaches the same row of the next tile, or from the last tile the next row
// of the first. A launch that does both halves of the column pass waits for it; where each half has its
// own launch, it is already there.
//
//     carries[CARRY_SLOTS][HEIGHT], then one mark for each tile that has taken its carries
//
// Tiles use the slots in turn, lap after lap, so that the carries stay in the cache. A carry is below
// 2^46 in size and travels in one word: 6 bits of its lap, 10 of its pass's tag, and 48 of its own.

// Tags run from 1 to 1023, so that zeroed memory never passes.
INLINE uint tagAfter(uint tag, uint passes) { return (tag - 1 + passes) % 1023 + 1; }

INLINE uint label(uint tile, uint tag) { return tile / CARRY_SLOTS % 64 << 10 | tag; }
INLINE uint previousTile(uint tile) { return (tile != 0 ? tile : TILE_COUNT) - 1; }

INLINE void sendCarry(global volatile ulong* carries, uint tile, uint w, double carry, uint tag) {
  const uint high = (highHalf(carry) & 0xffff) | label(tile, tag) << 16;
  postWord(carries + (tile % CARRY_SLOTS * HEIGHT + w), as_ulong(fromHalves(high, lowHalf(carry))));
}

INLINE ulong pollIncoming(global volatile ulong* carries, uint tile, uint w) {
  const uint row = tile != 0 ? w : (w != 0 ? w : HEIGHT) - 1;
  return pollWord(carries + (previousTile(tile) % CARRY_SLOTS * HEIGHT + row));
}

INLINE bool hasArrived(ulong incoming, uint tile, uint tag) {
  return (uint)(incoming >> 48) == label(previousTile(tile), tag);
}

INLINE double untagCarry(ulong incoming) {
  return fromHalves(highHalf(BIAS) + (short)(incoming >> 32), (uint)incoming);
}

// After a barrier that follows the reading of the carries.
INLINE void freeSlot(global volatile ulong* carries, uint tile, uint tag) {
  if (threadIndex() == 0) postWord(carries + (CARRY_SLOTS * HEIGHT + tile), tag);
}

// Before a barrier that precedes the sending. There are more slots than running groups, so this hardly
// ever waits; and a carry overwritten too early could only make a wait run out, never a result wrong.
INLINE void awaitFreeSlot(global volatile ulong* carries, global volatile Status* status, uint tile,
                          uint tag) {
  if (CARRY_SLOTS == TILE_COUNT || tile < CARRY_SLOTS || threadIndex() != 0) return;
  global volatile ulong* mark = carries + (CARRY_SLOTS * HEIGHT + tile - CARRY_SLOTS + 1);
  uint polls = 0;
  while (pollWord(mark) != tag && keepWaiting(++polls, status)) continue;
}
