// Stands in for CUDA when only a kernel's addresses are wanted. `tracer.cpp` supplies the rest.
//
// Only a table's index depends on data, and is traced as if that were all 0. So nothing is read
// or written, and threads need not meet. The host's
// compiler inlines and unrolls as the GPU's does, and knows that loads have no side effect. So it
// drops the same unused loads, and each call that is left stands for one instruction.
#pragma once

#include "basics.cuh"
#include "cuda.hpp"

#undef __global__
#undef ST_FUNCTION
#undef ST_UNROLL
#undef ST_ROLLED
#define __global__ __attribute__((flatten))
#define ST_FUNCTION inline __attribute__((always_inline))
#ifdef __clang__
#define ST_UNROLL _Pragma("unroll")
#define ST_UNCOPIED __attribute__((convergent, nomerge, nothrow))
#else
#define ST_UNROLL _Pragma("GCC unroll 4096")
#define ST_UNCOPIED __attribute__((nothrow))
#endif
#define ST_ROLLED _Pragma("GCC unroll 1")
#define ST_TRACED

namespace emulator {

using Bits = unsigned __int128;

ST_UNCOPIED __attribute__((const)) Bits trace_global_load(const char* from, int bytes);
ST_UNCOPIED __attribute__((pure)) Bits trace_shared_load(const char* from, int bytes);
ST_UNCOPIED void trace_store(char* to, int bytes, bool is_shared, Bits bits);
ST_UNCOPIED bool trace_vote(bool condition);

ST_FUNCTION void load(void* to, const char* from, int bytes, bool is_shared) {
  const Bits bits = is_shared ? trace_shared_load(from, bytes) : trace_global_load(from, bytes);
  __builtin_memcpy(to, &bits, bytes);
}

ST_FUNCTION void store(char* to, const void* from, int bytes, bool is_shared) {
  Bits bits = 0;
  __builtin_memcpy(&bits, from, bytes);
  trace_store(to, bytes, is_shared, bits);
}

template <bool whole_warp>
ST_FUNCTION bool in_all_lanes(bool condition) {
  return trace_vote(condition);
}

/// Depends on both words, and takes no time to compile.
template <bool larger>
ST_FUNCTION unsigned blend_words(unsigned a, unsigned b) {
  asm("" : "+r"(a) : "r"(b), "n"(larger));
  return a;
}

template <bool larger, class Real>
ST_FUNCTION Real blend_reals(Real a, Real b) {
  return larger ? a + b : a * b;
}

/// Stands in for a fused level, whose arithmetic would take the compiler minutes.
ST_FUNCTION void use_and_change(void* state) { asm volatile("" : : "r"(state) : "memory"); }

__attribute__((const)) char* shared_memory();
__attribute__((const)) unsigned from_lane(unsigned word, int distance);

}  // namespace emulator

#include "conversions.cuh"
#include "trigonometry.cuh"

// A vote changes no result, so its portable twin takes none. But it does change the requests.
#define in_all_lanes ::emulator::in_all_lanes
// Values do not matter here, and these twins are long enough to stall the compiler on a median.
#define extreme_halves ::emulator::blend_words
#define extreme_real ::emulator::blend_reals
#define real_exp real_sqrt
#define real_log real_sqrt
#define real_sin real_sqrt
#define real_cos real_sqrt
#define real_tanh real_sqrt
