// Waits between groups. OpenCL does not promise that another group makes progress, so every wait is
// bounded, and one that runs out is reported to the host, which then distrusts the result.

// The host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  uint largestErrors[2];  // upper halves of doubles; see reportError()
  ushort stalled;
  ushort damaged;  // a carry or a stored word failed its check
  uint tableSum;   // see shape/table_sum.cl
} Status;

#define NOT_A_NUMBER 0x7ff80000u

// About half a second of polling on a GPU, which outlasts any launch.
#define MOST_POLLS (1 << 20)
#define POLLS_PER_LOOK 64  // at the status

// Once one wait has run out, the others end soon, so that the queue drains.
INLINE bool keepWaiting(uint polls, global volatile Status* status) {
  if (polls % POLLS_PER_LOOK != 0 || (polls < MOST_POLLS && status->stalled == 0)) return true;
  status->stalled = 1;
  return false;
}

// It may come from a cache and so be too low, which only costs an atomic operation.
INLINE uint knownError(global volatile Status* status, uint tag) {
  return ((global const Status*)status)->largestErrors[1 - tag % 2];
}

// Passes take turns in the two places, so that a launch never reads what it writes. One thread copies what is
// known, which spares most others an atomic operation in the next pass too.
INLINE void reportError(global volatile Status* status, uint tile, uint tag, uint error, uint known) {
  if (error > known || (tile | threadIndex()) == 0)
    atomic_max(status->largestErrors + tag % 2, max(error, known));
}
