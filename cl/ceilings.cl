// What the device can do at most, for -bench to compare an iteration with.

#define CHAINS 16
#define POINTS_PER_THREAD 4

// CHAINS * rounds multiply-adds a thread, in chains that do not wait for each other.
KERNEL(THREADS) multiplyAdds(global double* result, double factor, uint rounds) {
  double x[CHAINS];
  UNROLL for (uint i = 0; i < CHAINS; ++i) x[i] = get_global_id(0) + i;
  for (uint round = 0; round < rounds; round += 8) {
    UNROLL for (uint i = 0; i < 8 * CHAINS; ++i) x[i % CHAINS] = fma(x[i % CHAINS], factor, factor);
  }
  UNROLL for (uint i = 1; i < CHAINS; ++i) x[0] += x[i];
  if (x[0] < 0) *result = x[0];
}

// Reads and writes every point once, in order.
KERNEL(THREADS) passInPlace(global double2* data) {
  data += get_group_id(0) * THREADS * POINTS_PER_THREAD + get_local_id(0);
  double2 v[POINTS_PER_THREAD];
  UNROLL for (uint i = 0; i < POINTS_PER_THREAD; ++i) v[i] = loadStreaming(data + i * THREADS);
  UNROLL for (uint i = 0; i < POINTS_PER_THREAD; ++i) storeStreaming(data + i * THREADS, v[i].yx);
}
