// Where the points are between the passes.
//
// Point j = column + WIDTH * w holds words 2j and 2j+1. The column pass transforms along w, of length
// HEIGHT, to frequencies k. Since the words are real, squaring needs Z(k) together with the conjugate
// of Z(-k). Both then go through the very same transform along the row, so they are stored as the
// two sides of one row, in turns of 32 bytes, the least that memory moves:
//
//     data[panel][row][pair of columns within the panel][side][column % 2]
//
// The last column stage makes that so. Its threads come in pairs: side 0 takes the block of
// frequencies K + blocks * digit, and side 1 the conjugates of block -K with the twist of K. Pair q
// fills the rows digit * MIRROR_PAIRS + q.
//
// Blocks 0 and blocks/2 are their own mirror images. They share pair 0, so in its rows the partner of
// a side is the same side of another row, or that side itself. A side that is its own partner is
// processed twice, and its second copy kept in one spare row.

typedef Complex Data;

#define SPARE_ROW (HEIGHT / 2)
#define ROW_COUNT (HEIGHT / 2 + 1)
#define MIRROR_PAIRS (HEIGHT / 2 / COLUMN_LAST_RADIX)
#define SEGMENT (WIDTH / MIDDLE)
#define ROW_GROUPS (ROW_COUNT * MIDDLE)

// Offsets of two columns may be added if one of them is even, and a multiple of PANEL or PANEL is WIDTH.
INLINE uint columnOffset(uint column) {
  const uint panel = PANEL == WIDTH ? 0 : column / PANEL, within = column - panel * PANEL;
  return 2 * (panel * ROW_COUNT * PANEL + within) - within % 2;
}

INLINE uint rowOffset(uint row, uint side) { return 2 * (PANEL * row + side); }

INLINE uint segmentOffset(uint group) { return columnOffset(group % MIDDLE * SEGMENT); }

// One of the two lines that are transformed together.
typedef struct {
  uint source;  // the offset at which the column pass leaves it
  uint home;    // where it may be stored
  double sign;  // -1 if it is stored as its conjugate
} Line;

INLINE Line findLine(uint row, uint line) {
  if (row % MIRROR_PAIRS != 0) return (Line){rowOffset(row, line), rowOffset(row, line), 1};
  // COLUMN_LAST_RADIX + 1 such rows share out what pair 0 stored: first its side 0, then its side 1.
  const uint index = row / MIRROR_PAIRS, side = index > COLUMN_LAST_RADIX / 2;
  const uint digit = index - side * (COLUMN_LAST_RADIX / 2 + 1);
  const uint partner = (COLUMN_LAST_RADIX - side - digit) % COLUMN_LAST_RADIX;
  const bool conjugated = line != side;
  const uint source = rowOffset((conjugated ? partner : digit) * MIRROR_PAIRS, side);
  return (Line){source, line == 1 && partner == digit ? rowOffset(SPARE_ROW, index != 0) : source,
                conjugated ? -1 : 1};
}

// `count` points that lie `spacing` apart.
INLINE void loadPoints(Complex* v, global const Complex* first, uint count, uint spacing) {
  UNROLL for (uint i = 0; i < count; ++i) v[i] = loadStreaming(first + i * spacing);
}

INLINE void storePoints(const Complex* v, global Complex* first, uint count, uint spacing) {
  UNROLL for (uint i = 0; i < count; ++i) storeStreaming(first + i * spacing, v[i]);
}
