// The sieve: a group strikes the multiples of small primes from one segment of a stretch, in local memory.
//
// Bit b of word w stands for the segment's candidate 32 w + b. The moduli (factor/sieve.h) come in order:
//   patterns  products of the least primes, whose strikes are copied from a periodic table;
//   primes    walked by many threads each, then by one, and the largest strike a segment at most once.
// A modulus's phase says where in its period a segment begins: a word of the pattern, or the prime's first
// strike. Phases are fractions of the period in 32 bits, so that they wrap by themselves. They are rounded
// up, and exact for as long as the modulus times the number of segments is within 2^32.

#define SEGMENT_LENGTH (32 * SEGMENT_WORDS)
// A thread alone would keep its group waiting on each of the least primes. Tuned on an H100.
#define SHARED_PRIMES 128
#define LANES 32

typedef struct {
  uint period;
  uint advance;  // of the phase, from one segment to the next
} __attribute__((aligned(8))) SieveModulus;

// One thread for each modulus of each stretch. The first segment begins at q * multiplier in the period.
kernel void findPhases(global const Stretch* stretches, global uint* phases,
                       global const SieveModulus* moduli, global const uint* multipliers, uint modulusCount) {
  const uint groupsPerStretch = (modulusCount + GROUP_SIZE - 1) / GROUP_SIZE;
  const uint stretch = (uint)get_group_id(0) / groupsPerStretch;
  const uint i = (uint)get_group_id(0) % groupsPerStretch * GROUP_SIZE + (uint)get_local_id(0);
  if (i >= modulusCount) return;
  const uint period = moduli[i].period;
  const ulong q = (stretches[stretch].firstHigh % period << 32 | stretches[stretch].firstLow) % period;
  phases[stretch * modulusCount + i] = (uint)(((q * multipliers[i] % period << 32) + period - 1) / period);
}

INLINE uint startInPeriod(SieveModulus modulus, uint phase, uint segment) {
  return mul_hi(phase + segment * modulus.advance, modulus.period);
}

// Sets the first `words` words, and perhaps more. Each table goes on for a segment past its period.
INLINE void copyPatterns(local uint* struck, uint words, uint segment, global const SieveModulus* moduli,
                         global const uint* phases, global const uint* patterns, uint patternCount) {
  for (uint first = (uint)get_local_id(0); first < words; first += PATTERN_RUN * GROUP_SIZE) {
    uint run[PATTERN_RUN] = {0};
    global const uint* table = patterns + first;
    for (uint i = 0; i < patternCount; ++i) {
      global const uint* source = table + startInPeriod(moduli[i], phases[i], segment);
#pragma unroll
      for (uint j = 0; j < PATTERN_RUN; ++j) run[j] |= source[j * GROUP_SIZE];
      table += moduli[i].period + SEGMENT_WORDS;
    }
#pragma unroll
    for (uint j = 0; j < PATTERN_RUN; ++j) struck[first + j * GROUP_SIZE] = run[j];
  }
}

INLINE void strike(local uint* struck, uint index) { atomic_or(struck + index / 32, 1u << index % 32); }

// Moduli `first` to `end`, with `lanes` threads taking turns at the strikes of each.
INLINE void walkPrimes(local uint* struck, uint length, uint segment, global const SieveModulus* moduli,
                       global const uint* phases, uint first, uint end, uint lanes) {
  const uint lane = (uint)get_local_id(0) % lanes;
  for (uint i = first + (uint)get_local_id(0) / lanes; i < end; i += GROUP_SIZE / lanes) {
    const SieveModulus prime = moduli[i];
    uint index = startInPeriod(prime, phases[i], segment) + lane * prime.period;
    for (; index < length; index += lanes * prime.period) strike(struck, index);
  }
}

// The moduli from `firstLarge` on exceed the segment's length, and come in whole runs.
INLINE void strikePrimes(local uint* struck, uint length, uint segment, global const SieveModulus* moduli,
                         global const uint* phases, uint first, uint firstLarge, uint end) {
  const uint shared = min(first + SHARED_PRIMES, firstLarge);
  walkPrimes(struck, length, segment, moduli, phases, first, shared, min(LANES, GROUP_SIZE));
  walkPrimes(struck, length, segment, moduli, phases, shared, firstLarge, 1);
  for (uint i = firstLarge + (uint)get_local_id(0); i < end; i += PRIME_RUN * GROUP_SIZE) {
    uint index[PRIME_RUN];
#pragma unroll
    for (uint j = 0; j < PRIME_RUN; ++j) {
      index[j] = startInPeriod((moduli + i)[j * GROUP_SIZE], (phases + i)[j * GROUP_SIZE], segment);
    }
#pragma unroll
    for (uint j = 0; j < PRIME_RUN; ++j) {
      if (index[j] < length) strike(struck, index[j]);
    }
  }
}
