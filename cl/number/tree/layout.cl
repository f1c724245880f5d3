// The factor tree, and where its points lie.
//
// The product is formed in three channels: exactly modulo each of two primes (modular.cl), which gives
// its low bits, and roughly in floating point (approximate.cl), which gives the rest. In all of them a point
// is two numbers, at first words j and j + WORDS/2, and the transform is a binary tree. The root, node 1, has
// all the points. Node n turns each point of its first half and the same point of its second half into a
// point of child 2n and one of child 2n + 1, in place and with one twiddle for the whole node. A leaf is a
// polynomial of LEAF points, which is multiplied by schoolbook. Nodes 1, 2, 4 ... are the spine, which needs
// no twiddle.
//
//     point = row * WIDTH + column          columns: the top levels, down to one node for each row
//                                           middle:  if there is one, the next, down to MIDDLE segments a row
//                                           rows:    the rest, and the leaves
//
// A point takes 8 bytes in each channel's plane.
//
//     data[panel][plane][row][column within the panel]

#define PRIMES 2
#define CHANNELS (PRIMES + 1)
#define ROW_COUNT (HEIGHT / 2)
#define WIDTH ROW_WORDS
#define TILE RUN_WORDS
#define SEGMENT (WIDTH / MIDDLE)
#define SEGMENT_COUNT (ROW_COUNT * MIDDLE)
#define LEAF_COUNT (WORDS / 2 / LEAF)

typedef uint2 Slot;
typedef Slot Data;
typedef global const uint4* restrict Table;

// Offsets of two columns may be added if one of them is a multiple of PANEL, or PANEL is WIDTH.
INLINE uint columnOffset(uint column) {
  return PANEL == WIDTH ? column : column / PANEL * (CHANNELS * ROW_COUNT * PANEL) + column % PANEL;
}
INLINE uint rowOffset(uint row) { return row * PANEL; }
INLINE uint planeOffset(uint plane) { return plane * (ROW_COUNT * PANEL); }
INLINE uint segmentOffset(uint segment) {
  return rowOffset(segment / MIDDLE) + columnOffset(segment % MIDDLE * SEGMENT);
}

// A few levels that a thread does in registers. It starts with `blocks` nodes side by side, and a task takes
// 2^levels points of one of them, `stride` apart. It is the first of `repeats` stages, at most three, with as
// many levels.
typedef struct {
  uint levels, blocks, stride, repeats;
} Stage;

#define MOST_POINTS 32
INLINE uint pointCount(Stage stage) { return 1 << stage.levels; }
INLINE Stage stageBelow(Stage top, uint steps) {
  return (Stage){top.levels, top.blocks << steps * top.levels, top.stride >> steps * top.levels, 1};
}
INLINE bool isOnSpine(uint node) { return (node & (node - 1)) == 0; }

// A tile fills local memory without a gap: slots[plane][row][column]. Instead of padding, high bits of the
// index flip its low four, which choose the bank. The threads of the last stage are whole blocks apart, and
// those that carry are a row apart and take two columns at once.
#define TILE_SLOTS (ROW_COUNT * TILE)

INLINE uint scrambled(uint index) {
  const uint block = index / (TILE << COLUMN_LAST_LEVELS);
  return index ^ (TILE << COLUMN_LAST_LEVELS >= 16 ? block * TILE % 16 : 0) ^ index / 16 * 2 % TILE;
}

// The index is `varying` plus `fixed`, which share no bit. Most of the second stays a plain offset.
INLINE local Slot* tileSlot(local Slot* slots, uint varying, uint fixed) {
  return slots + (scrambled(varying) ^ scrambled(fixed) % 16) + fixed / 16 * 16;
}

// A segment is padded: after each task of the leaves' stage, and after each block of the stage before it.
#define BUNCH (LEAF << LEAF_LEVELS)

// A transformed factor is kept as its threads hold it: spectrum[plane][segment][point][task].
#define LEAF_TASKS (SEGMENT / BUNCH)

INLINE uint spectrumOffset(uint task, uint leaf, uint segment, uint channel) {
  return channel * (WORDS / 2) + segment * SEGMENT + leaf * LEAF * LEAF_TASKS + task;
}

INLINE uint rowSlot(uint column) {
  return column + column / BUNCH * BUNCH_PADDING + column / (BUNCH << ROW_LAST_LEVELS) * BLOCK_PADDING;
}

// Each channel has its own of the functions below. Its file defines CHANNEL and those of the first group, and
// is followed by a copy of stages.cl, which defines the others. Elsewhere they go by their whole names.
#define Point CHANNEL(Point)
#define Twiddle CHANNEL(Twiddle)
#define fromSlot CHANNEL(fromSlot)
#define loadTwiddles CHANNEL(loadTwiddles)
#define down CHANNEL(down)
#define up CHANNEL(up)
#define downSpine CHANNEL(downSpine)
#define upSpine CHANNEL(upSpine)
#define asFactor CHANNEL(asFactor)
#define difference CHANNEL(difference)
#define multiplyLeaf CHANNEL(multiplyLeaf)

#define loadPoint CHANNEL(loadPoint)
#define storePoint CHANNEL(storePoint)
#define takeTwo CHANNEL(takeTwo)
#define putTwo CHANNEL(putTwo)
#define walkLevels CHANNEL(walkLevels)
#define walkNodes CHANNEL(walkNodes)
#define movePoints CHANNEL(movePoints)
#define movePointsOf CHANNEL(movePointsOf)
#define stageTask CHANNEL(stageTask)
#define middleTask CHANNEL(middleTask)
#define leafTask CHANNEL(leafTask)

// What the row pass does at the leaves.
typedef enum { SQUARE, MULTIPLY, KEEP } LeafWork;
