// The column pass: inverse transform, round, carry, weight, forward transform. A number type gives
//
//     Data, Table, Slot    what the data, the tables and local memory hold
//     Held                 what a thread keeps between the two halves
//     FOR_EACH_RUN         a loop over the thread's runs: number `run`, of at most RUNS, lies in row `w`
//     roundTile()          the first half, which sends the carries out of the runs
//     beforeWaiting()      loads that the wait for the carries can hide
//     absorbCarry()        adds the carry into a run
//     getWord(), setWord()
//     transformTile()      the second half

INLINE_LATE void absorbCarries(Held* held, global volatile ulong* carries, global volatile Status* status,
                               uint tile, Modulus modulus, uint tag, local Slot* slots) {
  ulong incoming[RUNS] = {0};
  ushort mismatch;
  uint polls = 0;
  do {
    mismatch = 0;
    FOR_EACH_RUN incoming[run] = pollIncoming(carries, tile, run, w);
    FOR_EACH_RUN mismatch |= labelMismatch(incoming[run], tile, tag);
    if (mismatch == 0) break;
    if (++polls % POLLS_PER_LOOK == 0) {
      FOR_EACH_RUN if (isDamaged(incoming[run])) status->damaged = status->stalled = 1;
    }
  } while (keepWaiting(polls, status));
  FOR_EACH_RUN absorbCarry(held, run, w, untagCarry(incoming[run]), tile, modulus, slots);
}

// Words move 16 bytes at a time.
#define PIECE_WORDS (16 / WORD_BYTES)
typedef union {
  uint4 bits;
  StoredWord words[PIECE_WORDS];
} Piece;

INLINE void loadRuns(Held* held, global const StoredWord* words, global volatile Status* status, uint tile,
                     local Slot* slots) {
  bool damaged = false;
  FOR_EACH_RUN {
    UNROLL for (uint first = 0; first < RUN_WORDS; first += PIECE_WORDS) {
      const Piece piece = {*(global const uint4*)(words + firstWord(tile, w) + first)};
      UNROLL for (uint i = 0; i < PIECE_WORDS; ++i) {
        setWord(held, run, w, first + i, slots, decodeWord(piece.words[i], &damaged));
      }
    }
  }
  if (damaged) status->damaged = 1;
}

INLINE void storeRuns(const Held* held, global StoredWord* words, uint tile, local Slot* slots) {
  FOR_EACH_RUN {
    UNROLL for (uint first = 0; first < RUN_WORDS; first += PIECE_WORDS) {
      Piece piece;
      UNROLL for (uint i = 0; i < PIECE_WORDS; ++i) piece.words[i] =
          encodeWord(getWord(held, run, w, first + i, slots));
      *(global uint4*)(words + firstWord(tile, w) + first) = piece.bits;
    }
  }
}

INLINE_LATE void passTile(global Data* data, global StoredWord* words, global volatile ulong* carries,
                          global volatile Status* status, uint tile, Modulus modulus, Steps steps,
                          local Slot* slots, Table tables) {
  Held held = {0};
  if (steps.fromWords) {
    loadRuns(&held, words, status, tile, slots);
  } else {
    roundTile(&held, data, carries, status, tile, modulus, steps, slots, tables);
  }
  letGroupCatchUp();
  beforeWaiting(&held, tile, tables);
  if (steps.absorbs) absorbCarries(&held, carries, status, tile, modulus, steps.awaitedTag, slots);
  if (steps.toWords) {
    storeRuns(&held, words, tile, slots);
  } else {
    transformTile(&held, data, tile, modulus, slots, tables);
  }
  if (CARRY_SLOTS < TILE_COUNT && steps.absorbs) {
    if (steps.toWords) barrier(CLK_LOCAL_MEM_FENCE);  // the transform has its own
    freeSlot(carries, tile, steps.tag);
  }
}

#define COLUMN_KERNEL(name, readsWords, writesWords)                                                   \
  KERNEL(COLUMN_THREADS)                                                                               \
  name(global Data* data, Table tables, global StoredWord* words, global volatile ulong* carries,      \
       global volatile Status* status, ulong4 modulus, uint8 stepBits) {                               \
    DECLARE_SLOTS(COLUMN_SLOTS);                                                                       \
    Steps steps = asSteps(stepBits);                                                                   \
    steps.fromWords = readsWords;                                                                      \
    steps.toWords = writesWords;                                                                       \
    passTile(data, words, carries, status, get_group_id(0), asModulus(modulus), steps, slots, tables); \
  }

// One kernel for all the steps compiles in half the time, but PoCL mistranslates its conditional barriers.
#ifdef WITH_passColumns
COLUMN_KERNEL(passColumns, steps.fromWords, steps.toWords)
#endif
#ifdef WITH_carryColumns
COLUMN_KERNEL(carryColumns, false, false)
#endif
#ifdef WITH_columnsToWords
COLUMN_KERNEL(columnsToWords, false, true)
#endif
#ifdef WITH_wordsToColumns
COLUMN_KERNEL(wordsToColumns, true, false)
#endif
#ifdef WITH_finishWords
COLUMN_KERNEL(finishWords, true, true)
#endif
