// A thread's tasks for convolution.cl. Like stages.cl, this file is compiled once for each kind of channel.

#ifdef WITH_convolve
// Unlike loadPoint() it uses the first cache, since the group's other threads need the same points.
INLINE void CHANNEL(addLeaf)(Point* v, global const Data* spectrum, uint offset) {
  if (spectrum == 0) return;
  UNROLL for (uint i = 0; i < LEAF; ++i) v[i] += fromSlot(spectrum[offset + i * LEAF_TASKS]);
}

// One leaf of one target. The two values of a tap are added before the product.
INLINE void CHANNEL(sumLeaves)(Slot slots[LEAF], const Spectra* spectra, uint target, uint task, uint leaf,
                               uint segment, uint channel, Table tables) {
  Twiddle twiddles[1 << LEAF_LEVELS];
  loadTwiddles(twiddles, LEAF_LEVELS, (SEGMENT_COUNT + segment) * LEAF_TASKS + task, channel, tables);
  const Twiddle parent = twiddles[((1 << LEAF_LEVELS) + leaf) / 2];
  const uint offset = spectrumOffset(task, leaf, segment, channel), middle = target + spectra->reach;
  Point sums[LEAF] = {0};
  ROLLED for (uint distance = 0; distance <= spectra->reach && target < spectra->targetCount; ++distance) {
    Point tap[LEAF] = {0}, v[LEAF] = {0};
    CHANNEL(addLeaf)(tap, tapAt(spectra, distance), offset);
    CHANNEL(addLeaf)(v, valueAt(spectra, middle - distance), offset);
    if (distance != 0) CHANNEL(addLeaf)(v, valueAt(spectra, middle + distance), offset);
    multiplyLeaf(v, tap, false, parent, LEAF_LEVELS > 1 && leaf / 2 % 2 == 0, leaf % 2 != 0,
                 (segment | task) == 0 && leaf < 2, channel);
    // In the units of modular.cl a product lies within 2 of 0, and so a sum stays within 1.25.
    UNROLL for (uint i = 0; i < LEAF; ++i) sums[i] = asFactor(sums[i] + v[i], channel);
  }
  UNROLL for (uint i = 0; i < LEAF; ++i) slots[i] = as_uint2(sums[i]);
}
#endif

#ifdef WITH_restoreRows
// The second half of leafTask().
INLINE void CHANNEL(restoreLeaves)(uint task, uint segment, uint channel, local Slot* slots, Table tables,
                                   global const Data* spectrum) {
  Point v[BUNCH];
  Twiddle twiddles[1 << LEAF_LEVELS];
  loadTwiddles(twiddles, LEAF_LEVELS, (SEGMENT_COUNT + segment) * LEAF_TASKS + task, channel, tables);
  spectrum += spectrumOffset(task, 0, segment, channel);
  UNROLL for (uint i = 0; i < BUNCH; ++i) v[i] = loadPoint(spectrum + i * LEAF_TASKS);
  walkLevels(v, BUNCH, LEAF_LEVELS, twiddles, (segment | task) == 0, channel, INVERSE);
  UNROLL for (uint i = 0; i < BUNCH; i += 2) putTwo(v + i, slots + rowSlot(task * BUNCH) + i);
}
#endif
