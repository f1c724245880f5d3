// The search: each group sieves one segment and then tests its survivors. Groups that share a compute unit
// drift apart, so that one's local memory traffic hides behind another's arithmetic.

#define NO_CANDIDATE 0xffffffffu
// Even and odd threads share out the even and the odd words. With a single counter NVIDIA's compiler would
// merge a warp's additions, which costs more than it saves here.
#ifndef TEAMS
#define TEAMS 2
#endif

// The powers that lead to 2 exactly if q is a factor. Ladder in factor/arithmetic.h.
typedef struct {
  uint start;      // the first power of two
  uint squarings;  // the last of them never doubles
  uint doublings;  // a bit for each squaring, from the top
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
  for (uint left = ladder.squarings, bits = ladder.doublings; left > 1; --left, bits <<= 1) {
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

// An index in the segment, or NO_CANDIDATE if the next word is empty or past the end.
INLINE uint nextSurvivor(Cursor* cursor, local const uint* struck, uint words, local uint* wordsTaken) {
  if (cursor->survivors == 0) {
    cursor->word = atomic_add(wordsTaken, TEAMS);
    if (cursor->word < words) cursor->survivors = ~struck[cursor->word];
  }
  const uint bit = 31 - clz(cursor->survivors);  // all ones if there is none
  cursor->survivors &= ~(1u << bit % 32);
  return 32 * cursor->word | bit;
}

// Reports each candidate whose remainder looks like a factor's, and each sampled one. `counts` gets the
// number of reports, even past the capacity, and the number of groups that ran.
kernel
#ifndef NO_REQD
__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif
void searchSegments(
    global const Stretch* stretches, global const uint* allPhases, uint segmentsPerStretch, global uint* counts,
    global Report* reports, global const SieveModulus* moduli, global const uint* patterns, uint patternCount,
    uint firstLarge, uint modulusCount, ulong spacing, Ladder ladder) {
  local uint struck[SEGMENT_WORDS];
  local uint wordsTaken[TEAMS];

  const uint stretchNumber = (uint)get_group_id(0) / segmentsPerStretch;
  const uint segment = (uint)get_group_id(0) % segmentsPerStretch;
  const Stretch stretch = stretches[stretchNumber];
  const uint start = segment * SEGMENT_LENGTH;
  const uint length = min(sub_sat(stretch.length, start), (uint)SEGMENT_LENGTH);
  const uint words = (length + 31) / 32;
  global const uint* phases = allPhases + stretchNumber * modulusCount;

  copyPatterns(struck, words, segment, moduli, phases, patterns, patternCount);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (length > 0) strikePrimes(struck, length, segment, moduli, phases, patternCount, firstLarge, modulusCount);
  if (get_local_id(0) == 0) {
    if (length % 32 != 0) atomic_or(struck + length / 32, ~0u << length % 32);
    for (int team = 0; team < TEAMS; ++team) wordsTaken[team] = team;
    atomic_inc(counts + 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  Stretch part = stretch;
  const Candidate first = candidateAt(stretch, spacing, start);
  part.firstHigh = first.high;
  part.firstLow = first.low;
  part.sampleStart -= start;
  for (Cursor cursor = {0, 0}; cursor.word < words;) {
    uint index[AT_ONCE];
    Modulus q[AT_ONCE];
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) index[i] = nextSurvivor(&cursor, struck, words, wordsTaken + get_local_id(0) % TEAMS);
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) q[i] = makeModulus(candidateAt(part, spacing, index[i]));

    uint remainder[AT_ONCE];
    climb(ladder, q, remainder);
#pragma unroll
    for (int i = 0; i < AT_ONCE; ++i) {
      const bool wanted = (remainder[i] == 2) | (index[i] - part.sampleStart < part.sampleLength);
      if (wanted && index[i] != NO_CANDIDATE) {
        const Report report = {stretchNumber, start + index[i], remainder[i]};
        reports[min(atomic_inc(counts), (uint)REPORT_CAPACITY - 1)] = report;
      }
    }
  }
}
