// Stands in for CUDA when only a kernel's addresses are wanted. `tracer.cpp` supplies the rest.
//
// No address depends on data, so nothing is read or written, and threads need not meet. The host's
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

__attribute__((const)) char* shared_memory();
__attribute__((const)) unsigned from_lane(unsigned word, int distance);

}  // namespace emulator

// A vote changes no result, so its portable twin takes none. But it does change the requests.
#include "instructions.cuh"
#define in_all_lanes ::emulator::in_all_lanes
