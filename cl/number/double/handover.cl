// How the points get from one pass to the next. Each has one tile and one row that overwrite it in turn.
//
// Between launches that needs no care. In the resident kernel a thread instead reads its points again until
// they are no longer those that it wrote itself. Each number tells by its size which pass wrote it, so
// nothing has to be ordered, and a pass loads what is ready while the other still runs:
//
//     from the columns    scaled by 2^300     top bits of the exponent 10
//     from the rows       scaled by 2^-300    top bits 0x
//     NaN and infinity    count as new        top bits 11
//
// The columns work at 2^-724 and then set the top bit. That makes 0 into 2, which is as good as 0 at that
// scale.
//
// The scales follow from one choice. With the points below 2^60 in size, any scale from 2^270 to 2^400 has
// the top bits 10 and squares without overflow; it is 2^300. Setting the top bit adds 1024 to the exponent,
// hence 300 - 1024 = -724 before it. A square is at 2^600, which the rows take to 2^-300 by 2^-900, and the
// inverse weights undo that by 2^300.

#define TOP_BIT 0x40000000u

#define FROM_COLUMNS true
#define FROM_ROWS false

#define WEIGHT_EXPONENT (RESIDENT ? 300 - 1024 : 0)
#define ROW_SCALE (RESIDENT ? 0x1p-900 : 1)
#define INVERSE_WEIGHT_EXPONENT (RESIDENT ? 300 : 0)

#ifdef WITH_iterate
#define AWAITS_POINTS true
#else
#define AWAITS_POINTS false
#endif

INLINE bool isOld(double x, bool fromColumns) {
  return fromColumns ? (highHalf(x) & TOP_BIT) == 0 : (highHalf(x) & (TOP_BIT | TOP_BIT >> 1)) == TOP_BIT;
}

INLINE bool isOldPoint(Complex point, bool fromColumns) {
  return isOld(point.x, fromColumns) | isOld(point.y, fromColumns);
}

// A quicker test for many points, which is wrong only in taking NaN for old.
INLINE bool mayHaveOld(const Complex* v, uint count, bool fromColumns) {
  uint inAll = TOP_BIT, inAny = 0;
  UNROLL for (uint i = 0; i < count; ++i) {
    inAll &= highHalf(v[i].x) & highHalf(v[i].y);
    inAny |= highHalf(v[i].x) | highHalf(v[i].y);
  }
  return fromColumns ? inAll == 0 : (inAny & TOP_BIT) != 0;
}

INLINE void awaitPoint(global const Complex* point, bool fromColumns, global volatile Status* status) {
  uint polls = 0;
  while (isOldPoint(loadStreaming(point), fromColumns) && keepWaiting(++polls, status)) continue;
}

// Reading points too early slows down the stores that they wait for. So between passes only one thread in 32
// polls, for a point that comes late: of `count` rows or columns, the one returned here.
INLINE uint latePosition(uint count) { return count - 1 - threadIndex() / 32 * 2 * count / COLUMN_THREADS; }

// Also separates the two passes' uses of local memory.
INLINE void awaitPass(global const Complex* latePoint, bool hasWork, bool fromColumns,
                      global volatile Status* status) {
  letGroupCatchUp();
  if (hasWork && threadIndex() % 32 == 0) awaitPoint(latePoint, fromColumns, status);
  barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
}

INLINE void awaitPoints(Complex* v, global const Complex* first, uint count, uint spacing, bool fromColumns,
                        global volatile Status* status) {
  bool missing = AWAITS_POINTS;
  uint polls = 0;
  while (missing && mayHaveOld(v, count, fromColumns) && keepWaiting(++polls, status)) {
    missing = false;
    UNROLL for (uint i = 0; i < count; ++i) {
      if (isOldPoint(v[i], fromColumns)) {
        v[i] = loadStreaming(first + i * spacing);
        missing = true;
      }
    }
  }
}

INLINE double withTopBit(double x) { return fromHalves(highHalf(x) | TOP_BIT, lowHalf(x)); }

INLINE Complex markedFromColumns(Complex point) {
  return RESIDENT ? (Complex)(withTopBit(point.x), withTopBit(point.y)) : point;
}
