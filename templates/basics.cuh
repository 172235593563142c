// What every template builds on. Nothing here or in the other templates includes a toolkit
// header, and a host compiler accepts them all.
#pragma once

#ifdef __CUDACC__
#define ST_FUNCTION __device__ __forceinline__
#define ST_RARE static __device__ __noinline__
#define ST_UNROLL _Pragma("unroll")
#define ST_ROLLED _Pragma("unroll 1")
#else
#define ST_FUNCTION inline
#define ST_RARE inline
#define ST_UNROLL
#define ST_ROLLED
#endif

// nvcc, which builds what `emit` writes, takes an unmarked function for the host's.
#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#define ST_NVCC 1
#define ST_CONSTEXPR __host__ __device__ constexpr
#else
#define ST_NVCC 0
#define ST_CONSTEXPR constexpr
#endif

namespace stenciltune::kernel {

using uint8 = unsigned char;
using int8 = signed char;
using uint16 = unsigned short;
using int16 = short;
using uint32 = unsigned;
using int32 = int;
using uint64 = unsigned long long;
using int64 = long long;

template <class A, class B>
constexpr bool same_type = false;
template <class A>
constexpr bool same_type<A, A> = true;

ST_CONSTEXPR int smaller(int a, int b) { return a < b ? a : b; }
ST_CONSTEXPR int larger(int a, int b) { return a > b ? a : b; }
ST_CONSTEXPR int round_up(int value, int multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

template <class To, class From>
ST_FUNCTION To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC__
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

}  // namespace stenciltune::kernel
