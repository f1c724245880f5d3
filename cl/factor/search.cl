// The search: each group sieves one segment and then tests its survivors. Groups that share a compute unit
// drift apart, so that one's local memory traffic hides behind another's arithmetic.

#define NO_CANDIDATE 0xffffffffu

// The powers that lead to 2 exactly if q is a factor. Ladder in factor/arithmetic.h.
typedef struct {
  uint start;      // the first power of two
  uint doublings;  // from the top, a bit for each squaring but the last, which never doubles; then a 1
} Ladder;

// Report in factor/checks.h.
typedef struct {
  uint stretch;
  uint index;
  uint remainder;  // its low word
} Report;

// Several candidates at once share the loop's own instructions, and fill each other's latencies.
INLINE void climb(Ladder ladder, const Modulus* q, uint* remainder) {
  Power x[AT_ONCE];
#pragma unroll
  for (int i = 0; i < AT_ONCE; ++i) x[i] = powerOfTwo(ladder.start, q[i]);
#pragma unroll 1
  for (uint bits = ladder.doublings; bits != 1u << 31; bits <<= 1) {
    if (bits >> 31) {
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) x[i] = square(x[i], q[i], true);
    } else {
#pragma unroll
      for (int i = 0; i < AT_ONCE; ++i) x[i] = square(x[i], q[i], false);
    }
  }
#pragma unroll
  for (int i = 0; i < AT_ONCE; ++i) remainder[i] = remainderWord(square(x[i], q[i], false), q[i]);
}

// A thread's share of the survivors. Taking a word whenever the last is used up keeps all threads busy.
typedef struct {
  uint word;
  uint survivors;  // those of the word that are still to test
} Cursor;

// An index in the stretch, or NO_CANDIDATE if the next word is empty or past the end.
INLINE uint nextSurvivor(Cursor* cursor, uint start, local const uint* struck, uint words,
                         local uint* wordsTaken) {
  if (cursor->survivors == 0) {
    cursor->word = atomic_inc(wordsTaken);
    if (cursor->word < words) cursor->survivors = ~struck[cursor->word];
  }
  const uint bit = 31 - clz(cursor->survivors);  // all ones if there is none
  cursor->survivors &= ~(1u << bit % 32);
  return (start + 32 * cursor->word) | bit;
}

// Reports each candidate whose remainder looks like a factor's, and each sampled one. `counts` gets the
// number of reports, even past the capacity, and the number of groups that ran.
kernel void searchSegments(uint segmentsPerStretch, global const Stretch* stretches,
                           global const uint* allPhases, global uint* counts, global Report* reports,
                           global const SieveModulus* moduli, global const uint* patterns, uint patternCount,
                           uint firstLarge, uint modulusCount, ulong spacing, Ladder ladder) {
  local uint struck[SEGMENT_WORDS];
  local uint wordsTaken;

  const uint stretchNumber = (uint)get_group_id(0) / segmentsPerStretch;
  const uint segment = (uint)get_group_id(0) % segmentsPerStretch;
  const Stretch stretch = stretches[stretchNumber];
  const uint start = segment * SEGMENT_LENGTH;
  const uint length = min(sub_sat(stretch.length, start), (uint)SEGMENT_LENGTH);
  const uint words = (length + 31) / 32;
  global const uint* phases = allPhases + stretchNumber * modulusCount;

  copyPatterns(struck, words, segment, moduli, phases, patterns, patternCount);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (length > 0)
    strikePrimes(struck, length, segment, moduli, phases, patternCount, firstLarge, modulusCount);
  if (get_local_id(0) == 0) {
    if (length % 32 != 0) atomic_or(struck + length / 32, ~0u << length % 32);
    wordsTaken = 0;
    atomic_inc(counts + 1);
#ifdef INJECT_LOST_SURVIVOR
    atomic_or(struck, ~0u);
#endif
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (Cursor cursor = {0, 0}; cursor.word < words;) {
    uint index[AT_ONCE];
    Modulus q[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) index[i] = nextSurvivor(&cursor, start, struck, words, &wordsTaken);
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) q[i] = makeModulus(candidateAt(stretch, spacing, index[i]));

    uint remainder[AT_ONCE];
    climb(ladder, q, remainder);
#ifdef INJECT_WRONG_REMAINDER
    remainder[0] ^= 1;
#endif
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const bool wanted = (remainder[i] == 2) | (index[i] - stretch.sampleStart < stretch.sampleLength);
      if (wanted && index[i] != NO_CANDIDATE) {
        const Report report = {stretchNumber, index[i], remainder[i]};
        reports[min(atomic_inc(counts), (uint)REPORT_CAPACITY - 1)] = report;
      }
    }
  }
}
