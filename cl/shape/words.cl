// The words of the irrational-base weighted transform, whatever the number type.
//
// Word j starts at bit ceil(p j / WORDS). Its phase is (-p j mod WORDS) / WORDS and its weight 2^phase.
// It has the larger of the two sizes if its phase is below (p mod WORDS) / WORDS.

// What depends on the exponent; the host's twin is in src/engine/kernel_arguments.h.
typedef struct {
  ulong phaseStep;      // floor(2^64 * (p mod WORDS) / WORDS)
  ulong2 forSplitting;  // what the number type needs to split a product into a word and a carry
  ulong exponent;
} Modulus;

// Kernels take their structures as vectors: NVIDIA's compiler reads a structure argument from the wrong
// address space once it is passed on to a function.
INLINE Modulus asModulus(ulong4 bits) { return (Modulus){bits.s0, bits.s12, bits.s3}; }

// The phase in units of 2^-32, plus half the distance between phases. That half, at least 32 units,
// outweighs the truncation here, in the 16 steps of the longest run and in 30 of phaseOver(), so every
// comparison is exact.
INLINE uint runPhase(Modulus modulus, uint word) {
  return 0x80000000u / WORDS - (uint)(word * modulus.phaseStep >> 32);
}

// By how much the phase falls over that many words, rounded. It is exact for WORDS over a power of two.
INLINE uint phaseOver(Modulus modulus, uint words) { return (words * modulus.phaseStep + (1ul << 31)) >> 32; }

INLINE uint phaseAfter(Modulus modulus, uint phaseOfRun, uint offset) {
  return phaseOfRun - offset * (uint)(modulus.phaseStep >> 32);
}

INLINE bool isLarge(Modulus modulus, uint phaseOfRun, uint offset) {
  return phaseAfter(modulus, phaseOfRun, offset) < (uint)(modulus.phaseStep >> 32);
}

// Where Lucas-Lehmer subtracts its 2: shift * WORDS = word * p + remainder. Word WORDS is nowhere.
typedef struct {
  uint word, remainder;
} Shift;

INLINE Shift doubled(Shift shift, Modulus modulus) {
  if (shift.word == WORDS) return shift;
  const uint exponent = modulus.exponent, over = 2 * shift.remainder >= exponent;
  return (Shift){(2 * shift.word + over) % WORDS, 2 * shift.remainder - over * exponent};
}

// That 2 is this power of two within its word.
INLINE uint bitOfTwo(Shift shift) { return shift.remainder / WORDS + 1; }

// A word is stored times 255, modulo 2^32 or 2^64. Dividing turns a flipped bit into one in every byte above
// it, the top byte included, which no word reaches.
#if WORD_BYTES == 4
typedef uint StoredWord;
typedef int Word;
#else
typedef ulong StoredWord;
typedef long Word;
#endif

INLINE StoredWord encodeWord(Word word) { return (StoredWord)word * 255; }

INLINE Word decodeWord(StoredWord stored, bool* damaged) {
  const StoredWord word = stored * -(StoredWord)0x0101010101010101,
                   limit = (StoredWord)1 << (8 * WORD_BYTES - 9);
  *damaged |= word + limit >= 2 * limit;
  return word;
}
