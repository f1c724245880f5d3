// What vendor.cl has for doubles.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

INLINE uint lowHalf(double x) { return as_uint2(x).x; }
INLINE uint highHalf(double x) { return as_uint2(x).y; }
INLINE double fromHalves(uint high, uint low) { return as_double((uint2)(low, high)); }

// The larger of `largest` and the upper half of |x|, with NaN on top. Such halves also compare like the
// numbers when they are read as floats, whose sign costs no instruction.
INLINE uint largerHighHalf(uint largest, double x) {
#if PTX >= 80
  float larger;
  __asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(as_float(largest)), "f"(fabs(as_float(highHalf(x)))));
  return as_uint(larger);
#else
  return max(largest, highHalf(x) & 0x7fffffff);
#endif
}

// The copy is done when the same thread has called awaitCopies(). It takes no registers meanwhile.
INLINE void startCopy(local double2* target, global const double2* source) {
#if PTX >= 80
  __asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)(size_t)target), "l"(source)
                 : "memory");
#else
  *target = *source;
#endif
}

INLINE void awaitCopies() {
#if PTX >= 80
  __asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Loads from the tables. Even one that hits the first cache queues behind the neighbouring groups' misses, so
// it has to start well before its use. NVIDIA's compiler would move a plain one down past a barrier.
INLINE double2 loadPair(global const double2* address) {
#if PTX
  double x, y;
  __asm volatile("ld.global.v2.f64 {%0, %1}, [%2];" : "=d"(x), "=d"(y) : "l"(address));
  return (double2)(x, y);
#else
  return *address;
#endif
}

INLINE double loadNumber(global const double* address) {
#if PTX
  double x;
  __asm volatile("ld.global.f64 %0, [%1];" : "=d"(x) : "l"(address));
  return x;
#else
  return *address;
#endif
}

// The resident kernel reads points while other groups write them; see number/double/handover.cl.
#if RESIDENT
#define STREAM_ORDER ".relaxed.gpu"
typedef volatile double2 Streamed;
#else
#define STREAM_ORDER ""
typedef double2 Streamed;
#endif

INLINE double2 loadStreaming(global const double2* address) {
#if PTX
  double x, y;
  __asm volatile("ld" STREAM_ORDER ".global" PAST_FIRST_CACHE ".v2.f64 {%0, %1}, [%2];"
                 : "=d"(x), "=d"(y)
                 : "l"(address));
  return (double2)(x, y);
#else
  return *(global const Streamed*)address;
#endif
}

INLINE void storeStreaming(global double2* address, double2 value) {
#if PTX
  __asm volatile("st" STREAM_ORDER ".global" PAST_FIRST_CACHE ".v2.f64 [%0], {%1, %2};" ::"l"(address),
                 "d"(value.x), "d"(value.y)
                 : "memory");
#else
  *(global Streamed*)address = value;
#endif
}
