// Data that outgrows the last cache is fetched into it ahead of time. Groups start in the order of their
// numbers, so each fetches for the one that is ROW_PREFETCH or COLUMN_PREFETCH later.

INLINE void prefetchPoints(global const Complex* first, uint count) {
  prefetchBytes(first, count * sizeof(Complex));
}

INLINE void prefetchRow(global const Complex* data, uint group) {
  const uint panel = threadIndex(), columns = PANEL < SEGMENT ? PANEL : SEGMENT;
  if (group >= ROW_GROUPS || panel >= SEGMENT / columns) return;
  prefetchPoints(data + rowOffset(group / MIDDLE, 0) + segmentOffset(group) + columnOffset(panel * PANEL),
                 2 * columns);
}

// A tile is scattered over its panel, so the groups share out the panel in whole stretches instead.
INLINE void prefetchTile(global const Complex* data, uint tile) {
  const uint points = 2 * TILE * ROW_COUNT;
  if (tile < TILE_COUNT && threadIndex() == 0) prefetchPoints(data + tile * points, points);
}
