// Everything that depends on a vendor, each piece beside its plain OpenCL twin.
// PTX is NVIDIA's compute capability (90 for 9.0) where its inline assembly may be used, else 0.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
// The rounding error is budgeted operation by operation, so every multiply-add is written out.
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))

// For the few functions that hold half a kernel or more. Forced to inline, NVIDIA's compiler optimises such
// a body anew in each caller, while PoCL needs the forcing to get the kernels right.
#ifdef __NV_CL_C_VERSION
#define INLINE_LATE static inline
#else
#define INLINE_LATE INLINE
#endif

// Arrays stay in registers only if every loop over them is unrolled in full. Most bounds are known only
// after inlining, and before that Clang would answer the plain pragma by unrolling in part.
#define UNROLL _Pragma("clang loop unroll(full)")

// NVIDIA's compiler ignores a register limit on a kernel that states its group size.
#if PTX
#define KERNEL(threads) kernel void
#else
#define KERNEL(threads) kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#endif

INLINE uint lowHalf(double x) { return as_uint2(x).x; }
INLINE uint highHalf(double x) { return as_uint2(x).y; }
INLINE double fromHalves(uint high, uint low) { return as_double((uint2)(low, high)); }

// The bits of `kept` that `mask` picks, and those of `set`. Left to itself, NVIDIA takes two instructions.
INLINE uint maskAndSet(uint kept, uint mask, uint set) {
#if PTX
  uint result;
  __asm("lop3.b32 %0, %1, %2, %3, 0xea;" : "=r"(result) : "r"(kept), "r"(mask), "r"(set));
  return result;
#else
  return (kept & mask) | set;
#endif
}

// Opaque to the compiler, which would otherwise keep addresses and twiddles from one half of a
// kernel for the other, in registers that the data needs.
INLINE uint threadIndex() {
#if PTX
  uint index;
  __asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
#else
  return get_local_id(0);
#endif
}

// Orders local memory between the threads of a group, or only within each run of 32 if that suffices.
INLINE void synchronize(bool within32) {
#if PTX
  if (within32) {
    __asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
    return;
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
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

// Before a thread waits for a store that may be its own group's. Other devices may run the threads
// of a group one after another between barriers; NVIDIA promises progress to each since Volta.
INLINE void letGroupCatchUp() {
#if !PTX
  barrier(CLK_GLOBAL_MEM_FENCE);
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

// The resident kernel reads points while other groups write them; see handover.cl.
#if RESIDENT
#define STREAM_ORDER ".relaxed.gpu"
typedef volatile double2 Streamed;
#else
#define STREAM_ORDER ""
typedef double2 Streamed;
#endif

// The data is touched once a pass, so it bypasses the first cache, which then keeps the twiddles.
INLINE double2 loadStreaming(global const double2* address) {
#if PTX
  double x, y;
  __asm volatile("ld" STREAM_ORDER ".global.L1::no_allocate.v2.f64 {%0, %1}, [%2];"
                 : "=d"(x), "=d"(y)
                 : "l"(address));
  return (double2)(x, y);
#else
  return *(global const Streamed*)address;
#endif
}

INLINE void storeStreaming(global double2* address, double2 value) {
#if PTX
  __asm volatile("st" STREAM_ORDER ".global.L1::no_allocate.v2.f64 [%0], {%1, %2};" ::"l"(address),
                 "d"(value.x), "d"(value.y)
                 : "memory");
#else
  *(global Streamed*)address = value;
#endif
}

// A hint to fetch `count` points into the last cache.
INLINE void prefetchPoints(global const double2* address, uint count) {
#if PTX >= 90
  __asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(count * 16));
#else
  prefetch((global const uint4*)address, (size_t)count);
#endif
}

// A carry and its tag are one aligned word, which orders nothing else and so needs no fence.
INLINE ulong pollWord(global volatile ulong* address) {
#if PTX
  ulong value;
  __asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
#else
  return *address;
#endif
}

INLINE void postWord(global volatile ulong* address, ulong value) {
#if PTX
  __asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(value));
#else
  *address = value;
#endif
}
