// Everything that depends on a vendor, each piece beside its plain OpenCL twin; doubles.cl has the pieces
// that need FP64. PTX is NVIDIA's compute capability (90 for 9.0) where its inline assembly may be used, else
// 0.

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
// For a long body, whose copies would crowd each other out of the instruction cache.
#define ROLLED _Pragma("clang loop unroll(disable)")

// NVIDIA's compiler ignores a register limit on a kernel that states its group size.
#if PTX
#define KERNEL(threads) kernel void
#else
#define KERNEL(threads) kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#endif

#define FORWARD 1
#define INVERSE (-1)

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

// a * b + c modulo 2^32. Left to itself, NVIDIA reorders such sums and spends an addition on each.
INLINE int multiplyAddLow(int a, int b, int c) {
#if PTX
  __asm("mad.lo.s32 %0, %1, %2, %3;" : "=r"(c) : "r"(a), "r"(b), "r"(c));
  return c;
#else
  return (uint)a * b + c;
#endif
}

// a * b + c modulo 2^64.
INLINE long multiplyAddLong(int a, int b, long c) {
#if PTX
  __asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(c) : "r"(a), "r"(b), "l"(c));
  return c;
#else
  return (ulong)((long)a * b) + c;
#endif
}

// Opaque to the compiler, which would otherwise keep addresses and twiddles from one half of a
// kernel for the other, in registers that the data needs.
INLINE uint threadIndex() {
  uint index = get_local_id(0);
#if PTX
  __asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
#elif defined(__AMDGCN__)
  __asm volatile("" : "+v"(index));
#endif
  return index;
}

// Orders local memory between the threads of a group, or only within each run of 32 if that suffices. It also
// keeps a thread's later stores from passing another's earlier loads of the same points.
INLINE void synchronize(bool within32) {
#if PTX
  if (within32) {
    __asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
    return;
  }
#endif
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Before a thread waits for a store that may be its own group's. Other devices may run the threads
// of a group one after another between barriers; NVIDIA promises progress to each since Volta.
INLINE void letGroupCatchUp() {
#if !PTX
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif
}

// A hint to stand back for about that long.
INLINE void yieldFor(uint nanoseconds) {
#if PTX_VERSION >= 74
  if (nanoseconds != 0) __asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds));
#endif
}

// The data is touched once a pass, so it bypasses the first cache, which then keeps the twiddles.
#if PTX_VERSION >= 74
#define PAST_FIRST_CACHE ".L1::no_allocate"
#else
#define PAST_FIRST_CACHE ""
#endif

INLINE uint2 loadBits(global const uint2* address) {
#if PTX
  uint x, y;
  __asm volatile("ld.global" PAST_FIRST_CACHE ".v2.b32 {%0, %1}, [%2];" : "=r"(x), "=r"(y) : "l"(address));
  return (uint2)(x, y);
#else
  return *address;
#endif
}

INLINE void storeBits(global uint2* address, uint2 value) {
#if PTX
  __asm volatile("st.global" PAST_FIRST_CACHE ".v2.b32 [%0], {%1, %2};" ::"l"(address), "r"(value.x),
                 "r"(value.y));
#else
  *address = value;
#endif
}

// A hint to fetch memory into the last cache. The address and the size are multiples of 16.
INLINE void prefetchBytes(global const void* address, uint bytes) {
#if PTX >= 90
  __asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#else
  prefetch((global const uint4*)address, (size_t)bytes / 16);
#endif
}

// Intel's GPUs serve a volatile load from the first cache, where another group's store never arrives.
#if defined(cl_intel_subgroups) && defined(cl_khr_int64_base_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define POLL_ATOMICALLY 1
#endif

// A carry and its tag are one aligned word, which orders nothing else and so needs no fence.
INLINE ulong pollWord(global volatile ulong* address) {
#if PTX
  ulong value;
  __asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address));
  return value;
#elif POLL_ATOMICALLY
  return atom_add(address, 0);
#else
  return *address;
#endif
}

INLINE void postWord(global volatile ulong* address, ulong value) {
#if PTX
  __asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(address), "l"(value));
#elif POLL_ATOMICALLY
  atom_xchg(address, value);
#else
  *address = value;
#endif
}
