// Between the types that a functor computes in and those that images hold.
#pragma once

#include "half.cuh"
#include "instructions.cuh"

namespace stenciltune::kernel {

ST_FUNCTION float half_to_float(uint16 half) {
#if ST_ARCH
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(half));
  return result;
#else
  return portable_half_to_float(half);
#endif
}

template <class Real>
ST_FUNCTION uint16 round_to_half(Real value) {
#if ST_ARCH
  uint16 result;
  if constexpr (same_type<Real, float>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(value));
  } else {
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result) : "d"(value));
  }
  return result;
#else
  return portable_round_to_half(value);
#endif
}

template <class Real>
ST_FUNCTION uint16 round_to_bfloat16(Real value) {
#if ST_ARCH >= 800
  if constexpr (same_type<Real, float>) {
    uint16 result;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result) : "f"(value));
    return result;
  }
#endif
  return portable_round_to_bfloat16(value);
}

/// To nearest even, saturating; NaN gives 0.
template <class Real>
ST_FUNCTION int32 round_to_int32(Real value) {
#if ST_ARCH
  if constexpr (same_type<Real, float>) {
    return __float2int_rn(value);
  } else {
    return value == value ? __double2int_rn(value) : 0;
  }
#else
  const double rounded = real_round(value);
  if (rounded >= 2147483647.0) return 2147483647;
  if (rounded <= -2147483648.0) return -2147483647 - 1;
  return value == value ? static_cast<int32>(rounded) : 0;
#endif
}

template <class Real>
ST_FUNCTION uint32 round_to_uint32(Real value) {
  if (value >= Real(4294967295.0)) return 0xffffffffU;
  return value > 0 ? static_cast<uint32>(real_round(value)) : 0;
}

}  // namespace stenciltune::kernel
