// Sums of products of spectra in the factor tree; see shape/convolution.cl. A group takes GROUP_LEAVES leaves
// of one channel through all the targets, a batch at a time, and a thread one leaf of one target.

#ifdef WITH_convolve

#define GROUP_LEAVES 16
#define BATCH (CONVOLVE_THREADS / GROUP_LEAVES)

KERNEL(CONVOLVE_THREADS) convolve(CONVOLVE_PARAMETERS) {
  const Spectra spectra = SPECTRA_OF_PARAMETERS;
  const uint group = firstGroup + get_group_id(0), channel = group % CHANNELS, thread = get_local_id(0);
  const uint index = group / CHANNELS * GROUP_LEAVES + thread % GROUP_LEAVES, task = index % LEAF_TASKS;
  const uint leaf = index / LEAF_TASKS % (1 << LEAF_LEVELS), segment = index / LEAF_TASKS >> LEAF_LEVELS;
  for (uint first = 0; first < targetCount; first += BATCH) {
    const uint target = first + thread / GROUP_LEAVES;
    Slot slots[LEAF];
    if (channel < PRIMES) {
      sumLeavesModular(slots, &spectra, target, task, leaf, segment, channel, tables);
    } else {
      sumLeavesApproximate(slots, &spectra, target, task, leaf, segment, channel, tables);
    }
    // A target may take the place of a value that the batch reads.
    barrier(CLK_GLOBAL_MEM_FENCE);
    global Data* spectrum = targetAt(&spectra, target);
    UNROLL for (uint i = 0; i < LEAF; ++i) {
      const uint offset = spectrumOffset(task, leaf, segment, channel) + i * LEAF_TASKS;
      if (spectrum != 0) spectrum[offset] = slots[i];
    }
  }
}

#endif

#ifdef WITH_restoreRows
KERNEL(ROW_THREADS) restoreRows(global Data* data, Table tables, global Data* spectrum) {
  DECLARE_SLOTS(ROW_SLOTS);
  const uint group = get_group_id(0), segment = segmentOfGroup(group), channel = channelOfGroup(group);
  global Data* plane = data + planeOffset(channel);
  FOR_EACH_TASK(LEAF_TASKS) {
    if (channel < PRIMES) {
      restoreLeavesModular(task, segment, channel, slots, tables, spectrum);
    } else {
      restoreLeavesApproximate(task, segment, channel, slots, tables, spectrum);
    }
  }
  ROW_STAGES_BACK(ROW_STAGE)
}
#endif
