// Sums of products of spectra in doubles; see shape/convolution.cl.
//
// A group takes PAIRS pairs (a, b) of every spectrum. The product of multiplyRound() in rows.cl is a plain
// one for the two numbers (a + b)/2 +- s (a - b), where s^2 = -z/4. So there are LANES independent filters,
// and a thread forms HELD consecutive sums of one:
//
//     sums[i] += tap[|step - reach|] * values[i + step]
//
// Its HELD values slide through registers, so a step loads one tap and one value. The group fetches those
// CHUNK steps ahead, the values into a ring in local memory.

#ifdef WITH_convolve

#define PAIRS 4
#define LANES (2 * PAIRS)
#define HELD LANES
#define FETCHED (CONVOLVE_THREADS / PAIRS)
#define CHUNK (FETCHED / 2)
#define RING (CONVOLVE_THREADS + CHUNK)

// Of a number of size 1/4.
INLINE Complex squareRoot(Complex a) {
  const double larger = sqrt(0.125 + 0.5 * fabs(a.x)), smaller = 0.5 * a.y / larger;
  return a.x >= 0 ? (Complex)(larger, smaller) : (Complex)(smaller, larger);
}

INLINE Complex splittingRoot(Table tables, uint pair) {
  const Roots roots = loadRoots(tables, pair / SEGMENT, (Task){0, pair % ROW_LAST.blocks, 0, 0});
  return squareRoot(
      timesUnitRoot(multiply(roots.ofRow, roots.ofBlock), pair % SEGMENT / ROW_LAST.blocks, ROW_LAST_RADIX));
}

INLINE double4 fetchPair(global const Complex* spectrum, uint offset) {
  if (spectrum == 0) return 0;
  return (double4)(loadStreaming(spectrum + offset), loadStreaming(spectrum + offset + SEGMENT));
}

INLINE void splitPair(local Complex* lanes, double4 pair, Complex root) {
  const Complex middle = scale(add(pair.lo, pair.hi), 0.5), apart = subtract(pair.lo, pair.hi);
  lanes[0] = multiplyAdd(apart, root, middle);
  lanes[PAIRS] = multiplyAdd(apart, negate(root), middle);
}

INLINE void joinPair(global Complex* spectrum, uint offset, local const Complex* lanes, Complex root) {
  if (spectrum == 0) return;
  const Complex middle = scale(add(lanes[0], lanes[PAIRS]), 0.5), apart = subtract(lanes[0], lanes[PAIRS]);
  storeStreaming(spectrum + offset, multiplyAdd(apart, conjugate(root), middle));
  storeStreaming(spectrum + offset + SEGMENT, multiplyAdd(apart, negate(conjugate(root)), middle));
}

// With the sum of its parts beside them, a complex product takes three real ones.
INLINE double3 spread(Complex a) { return (double3)(a, a.x + a.y); }
INLINE Complex gather(double3 a) { return (Complex)(a.x - a.y, a.z - a.x - a.y); }

// Half of the threads fetch the chunk's values, and the others its taps.
INLINE double4 fetchChunk(const Spectra* spectra, uint first, uint position, uint offset) {
  const uint step = first + position % CHUNK;
  return fetchPair(position < CHUNK ? valueAt(spectra, CONVOLVE_THREADS + step)
                                    : tapAt(spectra, abs_diff(step, spectra->reach)),
                   offset);
}

KERNEL(CONVOLVE_THREADS) convolve(CONVOLVE_PARAMETERS) {
  local Complex ring[RING + CHUNK][LANES];  // the chunk's taps come last
  const Spectra spectra = SPECTRA_OF_PARAMETERS;
  const uint thread = get_local_id(0), own = thread % PAIRS, position = thread / PAIRS;
  const uint lane = thread % LANES, firstSum = thread - lane;
  const uint pair = (firstGroup + get_group_id(0)) * PAIRS + own, offset = pair + pair / SEGMENT * SEGMENT;

  double4 fetched[PAIRS];
  UNROLL for (uint i = 0; i < PAIRS; ++i) fetched[i] =
      fetchPair(valueAt(&spectra, position + i * FETCHED), offset);
  double4 next = fetchChunk(&spectra, 0, position, offset);
  const Complex root = splittingRoot(tables, pair);
  UNROLL for (uint i = 0; i < PAIRS; ++i) splitPair(&ring[position + i * FETCHED][own], fetched[i], root);
  barrier(CLK_LOCAL_MEM_FENCE);

  double3 sums[HELD], values[HELD];
  UNROLL for (uint i = 0; i < HELD; ++i) {
    sums[i] = 0;
    values[i] = spread(ring[firstSum + i][lane]);
  }
  for (uint first = 0; first <= 2 * reach; first += CHUNK) {
    const uint row =
        position < CHUNK ? (CONVOLVE_THREADS + first + position) % RING : RING + position - CHUNK;
    splitPair(&ring[row][own], next, root);
    next = fetchChunk(&spectra, first + CHUNK, position, offset);
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint steps = firstSum < targetCount ? min((uint)CHUNK, 2 * reach + 1 - first) : 0;
    ROLLED for (uint done = 0; done < steps; done += HELD) {
      const uint incoming = (firstSum + first + done + HELD) % RING;
      UNROLL for (uint step = 0; step < HELD; ++step) {
        const double3 tap = spread(ring[RING + done + step][lane]);
        UNROLL for (uint i = 0; i < HELD; ++i) sums[i] = fma(tap, values[(step + i) % HELD], sums[i]);
        values[step] = spread(ring[incoming + step][lane]);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }

  UNROLL for (uint i = 0; i < HELD; ++i) ring[firstSum + i][lane] = gather(sums[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLL for (uint i = 0; i < PAIRS; ++i) {
    joinPair(targetAt(&spectra, position + i * FETCHED), offset, &ring[position + i * FETCHED][own], root);
  }
}

#endif

#ifdef WITH_restoreRows
KERNEL(ROW_THREADS) restoreRows(global Complex* data, Table tables, global Complex* spectrum) {
  DECLARE_SLOTS(ROW_SLOTS);
  Complex v[ROW_POINTS] = {0};
  const uint group = get_group_id(0);
  FOR_EACH_ROUND(ROW_LAST) {
    loadPoints(v + firstPoint(ROW_LAST, round), spectrum + spectrumOffset(group, round), 2 * ROW_LAST_RADIX,
               ROW_LAST.blocks);
    TRANSFORM_HELD_LINES(ROW_LAST, ROW_LAST_RADIX, 0, 0, INVERSE)
    PUT_ROUND(ROW_LAST);
  }
  finishRow(v, data, group, slots, tables);
}
#endif
