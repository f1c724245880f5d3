// What the number types' kernels for src/engine/convolver.h share. `convolve` forms sums of products of
// spectra, frequency by frequency, and `restoreRows` takes such a sum back as the row pass takes a product.
//
//     list:  targets[targetCount], taps[reach + 1], values[targetCount + 2 reach]
//
// An entry of the list is a spectrum's offset in bytes plus the number of its bank, or NO_SPECTRUM for zero.

#ifdef WITH_convolve

#define CONVOLVE_THREADS 192
#define BANKS 8
#define NO_SPECTRUM (~0ul)

#define CONVOLVE_PARAMETERS                                                                               \
  global Data *data, Table tables, global char *bank0, global char *bank1, global char *bank2,            \
      global char *bank3, global char *bank4, global char *bank5, global char *bank6, global char *bank7, \
      global const ulong *list, uint targetCount, uint reach, uint firstGroup

typedef struct {
  global char* banks[BANKS];
  global const ulong* list;
  uint targetCount, reach;
} Spectra;

#define SPECTRA_OF_PARAMETERS \
  { {bank0, bank1, bank2, bank3, bank4, bank5, bank6, bank7}, list, targetCount, reach }

// These give null for zero, and beyond the list's ends.
INLINE global void* spectrumAt(const Spectra* spectra, uint index, bool exists) {
  const ulong entry = exists ? spectra->list[index] : NO_SPECTRUM;
  return entry == NO_SPECTRUM ? (global char*)0 : spectra->banks[entry % BANKS] + entry / BANKS * BANKS;
}

INLINE global void* targetAt(const Spectra* spectra, uint index) {
  return spectrumAt(spectra, index, index < spectra->targetCount);
}

INLINE global void* tapAt(const Spectra* spectra, uint distance) {
  return spectrumAt(spectra, spectra->targetCount + distance, distance <= spectra->reach);
}

INLINE global void* valueAt(const Spectra* spectra, uint index) {
  return spectrumAt(spectra, spectra->targetCount + spectra->reach + 1 + index,
                    index < spectra->targetCount + 2 * spectra->reach);
}

#endif
