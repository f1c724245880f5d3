// Waits between groups. OpenCL does not promise that another group makes progress, so every wait is
// bounded, and one that runs out is reported to the host, which then distrusts the result.

// The host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  uint largestError;  // the upper half of a double
  uint stalled;
  uint arrivals;  // at the barriers of the resident kernel
} Status;

// About half a second of polling on a GPU, which outlasts any launch.
#define MOST_POLLS (1 << 20)

// Once one wait has run out, the others end soon, so that the queue drains.
INLINE bool keepWaiting(uint polls, global volatile Status* status) {
  if (polls % 64 != 0 || (polls < MOST_POLLS && status->stalled == 0)) return true;
  status->stalled = 1;
  return false;
}

// Returns when every group has arrived, which brings the counter to `arrivals`, modulo 2^32.
INLINE void waitForAllGroups(global volatile Status* status, uint arrivals) {
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
  if (threadIndex() == 0) {
    incrementAfterStores(&status->arrivals);
    uint polls = 0;
    while ((int)(readCounter(&status->arrivals, false) - arrivals) < 0 && keepWaiting(++polls, status))
      continue;
    readCounter(&status->arrivals, true);
  }
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
}

// `known` is the largest error as read earlier; nearly every thread is spared the atomic operation.
INLINE void reportError(global volatile Status* status, uint error, uint known) {
  if (error > known) atomic_max(&status->largestError, error);
}
