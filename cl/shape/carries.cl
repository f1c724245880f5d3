// How the carry out of a run reaches the same row of the next tile, or from the last tile the next row
// of the first. A launch that does both halves of the column pass waits for it; where each half has its
// own launch, it is already there.
//
//     carries[CARRY_SLOTS][HEIGHT], then one mark for each tile that has taken its carries
//
// Tiles use the slots in turn, lap after lap, so that the carries stay in the cache. A carry is below
// 2^47 in size and travels in one word. Its top 16 bits make the exclusive or of all four quarters equal to
// the label: 10 bits of the pass's tag, 5 of the lap, and one that makes the parity even. So a stale carry is
// never taken, and neither is one with a flipped bit, which shows by its parity.

// Tags run from 1 to 1023, so that zeroed memory never passes.
INLINE uint tagAfter(uint tag, uint passes) { return (tag - 1 + passes) % 1023 + 1; }

INLINE uint label(uint tile, uint tag) {
  const uint bits = tile / CARRY_SLOTS % 32 << 10 | tag;
  return popcount(bits) % 2 << 15 | bits;
}

INLINE uint previousTile(uint tile) { return (tile != 0 ? tile : TILE_COUNT) - 1; }

// Only the low 48 bits of `carry` count.
INLINE void sendCarry(global volatile ulong* carries, uint tile, RowIndex w, long carry, uint tag) {
  const uint low = carry, high = carry >> 32, folded = low ^ high ^ label(tile, tag);
  const uint checked = as_uint((ushort2)((ushort)high, (ushort)folded)) ^ (low & 0xffff0000);
  postWord(carries + tile % CARRY_SLOTS * HEIGHT + w, upsample(checked, low));
}

// Only a thread's first run can be in row 0.
INLINE ulong pollIncoming(global volatile ulong* carries, uint tile, uint run, RowIndex w) {
  const RowIndex row = run == 0 && (tile | (uint)w) == 0 ? HEIGHT : w;
  return pollWord(carries + (row + previousTile(tile) % CARRY_SLOTS * HEIGHT - (tile == 0 ? 1 : 0)));
}

// Its low 16 bits are 0 once the right carry has arrived.
INLINE uint labelMismatch(ulong incoming, uint tile, uint tag) {
  const uint halves = incoming ^ incoming >> 32;
  return halves ^ halves >> 16 ^ label(previousTile(tile), tag);
}

INLINE bool isDamaged(ulong incoming) { return popcount(incoming) % 2 != 0; }

INLINE long untagCarry(ulong incoming) { return upsample((int)(short)(incoming >> 32), (uint)incoming); }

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
