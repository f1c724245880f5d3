// What trial factoring takes from a vendor, beside its plain OpenCL twin. PTX is NVIDIA's compute
// capability where its inline assembly may be used, else 0.

// Mesa's compiler gets the remainders of two candidates at once wrong if inlining is forced.
#if PTX
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif

// On NVIDIA only this form becomes one instruction, also where a factor stays the same throughout a loop.
INLINE ulong multiplyAddWide(uint a, uint b, ulong c) {
#if PTX
  uint low = (uint)c;
  uint high = (uint)(c >> 32);
  __asm("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.u32 %1, %2, %3, %1;" : "+r"(low), "+r"(high) : "r"(a), "r"(b));
  return upsample(high, low);
#else
  return (ulong)a * b + c;
#endif
}
