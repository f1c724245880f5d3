// What the device can do at most, for -bench to compare an iteration with.

#define CHAINS 16
#define PIECES_PER_THREAD 4

// CHAINS * rounds multiply-adds a thread, in chains that do not wait for each other.
#define MULTIPLY_ADDS(name, Number, multiplyAdd)                                          \
  KERNEL(THREADS) name(global Number* result, Number factor, uint rounds) {               \
    Number x[CHAINS];                                                                     \
    UNROLL for (uint i = 0; i < CHAINS; ++i) x[i] = get_global_id(0) + i;                 \
    for (uint round = 0; round < rounds; round += 8) {                                    \
      UNROLL for (uint i = 0; i < 8 * CHAINS; ++i) {                                      \
        x[i % CHAINS] = multiplyAdd(x[i % CHAINS], factor, x[(i + CHAINS / 2) % CHAINS]); \
      }                                                                                   \
    }                                                                                     \
    UNROLL for (uint i = 1; i < CHAINS; ++i) x[0] += x[i];                                \
    if (x[0] == -1) *result = x[0];                                                       \
  }

#define WRAPPING_MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
MULTIPLY_ADDS(multiplyAddIntegers, uint, WRAPPING_MULTIPLY_ADD)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
MULTIPLY_ADDS(multiplyAddDoubles, double, fma)
#endif

// Reads and writes every byte once, in order.
KERNEL(THREADS) passInPlace(global uint4* data) {
  data += get_group_id(0) * THREADS * PIECES_PER_THREAD + get_local_id(0);
  uint4 pieces[PIECES_PER_THREAD];
  UNROLL for (uint i = 0; i < PIECES_PER_THREAD; ++i) pieces[i] = data[i * THREADS];
  UNROLL for (uint i = 0; i < PIECES_PER_THREAD; ++i) data[i * THREADS] = pieces[i].zwxy;
}
