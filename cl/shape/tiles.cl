// The words as a matrix of HEIGHT rows, and what a launch of the column pass does to it.
//
//     word j = w * ROW_WORDS + tile * RUN_WORDS + i
//
//            tile 0     tile 1
//     w = 0  [ run ] -> [ run ] -> ... -+    A group takes one tile, in which a thread takes whole runs.
//         +-----------------------------+    So only the carry out of a run leaves its thread.
//     w = 1  [ run ] -> [ run ] -> ...

#define ROW_WORDS (WORDS / HEIGHT)
#define TILE_COUNT (ROW_WORDS / RUN_WORDS)

#define DECLARE_SLOTS(count) local Slot slots[count] __attribute__((aligned(16)))

// As wide as an address, so that the rows of one thread become constant offsets from one.
typedef size_t RowIndex;

INLINE uint firstWord(uint tile, uint w) { return w * ROW_WORDS + tile * RUN_WORDS; }
INLINE uint tileOfWord(uint word) { return word / RUN_WORDS % TILE_COUNT; }

// The host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  uint fromWords;  // in place of the first half
  uint absorbs;    // the carries with the tag `awaitedTag`, which is `tag` unless a stall is injected
  uint toWords;    // in place of the second half
  uint tag, awaitedTag;
  Shift shift;
  uint tripling;  // a bit for each of the launch's passes, from the lowest
} Steps;

INLINE Steps asSteps(uint8 bits) {
  return (Steps){bits.s0, bits.s1, bits.s2, bits.s3, bits.s4, {bits.s5, bits.s6}, bits.s7};
}

// Whether the first half triples the product. Only P-1 does, with kernels that are compiled for it.
INLINE bool triples(Steps steps) { return MAY_TRIPLE && steps.tripling % 2 != 0; }
