// A candidate factor q, and the stretches of them that a launch searches.

typedef struct {
  ulong high;  // q / 2^32
  uint low;
} Candidate;

// `length` candidates of one class, each `spacing` above the one before. DeviceStretch in searcher.cpp.
typedef struct {
  ulong firstHigh;
  uint firstLow;
  uint length;
  uint sampleStart;  // the survivors from this index on are reported, whatever their remainder
  uint sampleLength;
} Stretch;

INLINE Candidate candidateAt(Stretch stretch, ulong spacing, uint index) {
  const ulong low = multiplyAddWide(index, (uint)spacing, stretch.firstLow);
  const Candidate q = {multiplyAddWide(index, (uint)(spacing >> 32), stretch.firstHigh) + (low >> 32),
                       (uint)low};
  return q;
}

// -1/q modulo 2^32. Every candidate is 1 or 7 modulo 8, and so its own inverse to 4 bits.
INLINE uint negatedInverse(uint q) {
  uint inverse = -q;
#pragma unroll
  for (int bits = 4; bits < 32; bits *= 2) inverse *= q * inverse + 2;
  return inverse;
}
