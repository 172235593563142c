// Functions of floats and doubles, made only of operations that IEEE 754 defines exactly, so that
// the GPU and the CPU give the same bits.
#pragma once

#include "basics.cuh"

#ifdef __CUDACC__
#define ST_LIBM(name) name
#else
#define ST_LIBM(name) __builtin_##name
#endif

namespace stenciltune::kernel {

ST_FUNCTION float real_fma(float a, float b, float c) { return ST_LIBM(fmaf)(a, b, c); }
ST_FUNCTION double real_fma(double a, double b, double c) { return ST_LIBM(fma)(a, b, c); }
ST_FUNCTION float real_sqrt(float a) { return ST_LIBM(sqrtf)(a); }
ST_FUNCTION double real_sqrt(double a) { return ST_LIBM(sqrt)(a); }
ST_FUNCTION float real_floor(float a) { return ST_LIBM(floorf)(a); }
ST_FUNCTION double real_floor(double a) { return ST_LIBM(floor)(a); }
ST_FUNCTION float real_trunc(float a) { return ST_LIBM(truncf)(a); }
ST_FUNCTION double real_trunc(double a) { return ST_LIBM(trunc)(a); }
ST_FUNCTION float real_round(float a) { return ST_LIBM(rintf)(a); }
ST_FUNCTION double real_round(double a) { return ST_LIBM(rint)(a); }
ST_FUNCTION float real_abs(float a) { return ST_LIBM(fabsf)(a); }
ST_FUNCTION double real_abs(double a) { return ST_LIBM(fabs)(a); }
ST_FUNCTION float real_fmod(float a, float b) { return ST_LIBM(fmodf)(a, b); }
ST_FUNCTION double real_fmod(double a, double b) { return ST_LIBM(fmod)(a, b); }

template <class Real>
struct Format;

template <>
struct Format<float> {
  using Bits = int32;
  static constexpr int fraction_bits = 23, bias = 127, exp_terms = 7, log_terms = 4;
  static constexpr float exp_limit = 110;  // Past it, the result is 0 or infinite.
  static constexpr float ln2_high = 0x1.62e4p-1F, ln2_low = 0x1.7f7d1cp-20F;
};

template <>
struct Format<double> {
  using Bits = int64;
  static constexpr int fraction_bits = 52, bias = 1023, exp_terms = 13, log_terms = 10;
  static constexpr double exp_limit = 750;
  static constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
};

template <class Real>
ST_FUNCTION bool has_sign_bit(Real a) {
  return bits_as<typename Format<Real>::Bits>(a) < 0;
}

/// 2 to a power within the normal range; one past it gives infinity.
template <class Real>
ST_FUNCTION Real power_of_two(int exponent) {
  using F = Format<Real>;
  return bits_as<Real>(
      static_cast<typename F::Bits>(static_cast<uint64>(exponent + F::bias) << F::fraction_bits));
}

/// NaN if either is NaN, and -0 below +0.
template <class Real>
ST_FUNCTION Real portable_minimum(Real a, Real b) {
  return a != a || a < b || (a == b && has_sign_bit(a)) ? a : b;
}

template <class Real>
ST_FUNCTION Real portable_maximum(Real a, Real b) {
  return a != a || a > b || (a == b && !has_sign_bit(a)) ? a : b;
}

/// Python's `%`, which takes the divisor's sign; by zero it gives 0.
template <class Real>
ST_FUNCTION Real real_modulo(Real a, Real b) {
  if (b == 0) return 0;
  const Real remainder = real_fmod(a, b);
  if (remainder == 0) return b < 0 ? Real(-0.0) : Real(0);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/// Python's `//`, which agrees with its `%`; by zero it gives 0.
template <class Real>
ST_FUNCTION Real real_floor_divide(Real a, Real b) {
  if (b == 0) return 0;
  const Real remainder = real_fmod(a, b);
  const bool overshoots = remainder != 0 && (remainder < 0) != (b < 0);
  const Real quotient = (a - remainder) / b - (overshoots ? 1 : 0);
  if (quotient == 0) return has_sign_bit(a) != has_sign_bit(b) ? Real(-0.0) : Real(0);
  const Real below = real_floor(quotient);
  return quotient - below > Real(0.5) ? below + 1 : below;
}

template <int n>
constexpr double factorial = n* factorial<n - 1>;
template <>
inline constexpr double factorial<0> = 1;

/// The Taylor series of exp from `term` on, divided by r^term.
template <int term, class Real>
ST_FUNCTION Real exp_series(Real r) {
  constexpr auto coefficient = static_cast<Real>(1 / factorial<term>);
  if constexpr (term == Format<Real>::exp_terms) {
    return coefficient;
  } else {
    return real_fma(exp_series<term + 1>(r), r, coefficient);
  }
}

/// exp(a) = 2^k exp(r), with |r| at most ln(2) / 2.
template <class Real>
ST_FUNCTION Real real_exp(Real a) {
  using F = Format<Real>;
  a = a > F::exp_limit ? F::exp_limit : a;
  a = a < -F::exp_limit ? -F::exp_limit : a;
  // Adding this rounds to an integer, and leaves that integer in the low bits.
  const Real rounder = Real(1.5) * power_of_two<Real>(F::fraction_bits);
  const Real rounded = real_fma(a, Real(1.4426950408889634), rounder);
  const Real k = rounded - rounder;
  const Real r = real_fma(-k, F::ln2_low, real_fma(-k, F::ln2_high, a));
  const int exponent = static_cast<int16>(bits_as<typename F::Bits>(rounded));
  // Two factors, since 2^k alone can be outside the normal range.
  const int half = exponent >> 1;
  return exp_series<0>(r) * power_of_two<Real>(half) * power_of_two<Real>(exponent - half);
}

/// log(a) = k ln(2) + 2 atanh(f / (2 + f)), where a = 2^k (1 + f) and 1 + f is near 1.
template <class Real>
ST_FUNCTION Real real_log(Real a) {
  using F = Format<Real>;
  const Real infinity = power_of_two<Real>(F::bias + 1);
  if (a == 0) return -infinity;
  if (!(a > 0 && a < infinity)) return a < 0 ? infinity - infinity : a;
  const int subnormal_shift = a < power_of_two<Real>(1 - F::bias) ? F::fraction_bits + 1 : 0;
  const auto bits = bits_as<typename F::Bits>(a * power_of_two<Real>(subnormal_shift));
  const auto exponent =
      (bits - bits_as<typename F::Bits>(Real(0.7071067811865476))) >> F::fraction_bits;
  const Real f = bits_as<Real>(bits - exponent * (typename F::Bits{1} << F::fraction_bits)) - 1;
  const auto k = static_cast<Real>(static_cast<int>(exponent) - subnormal_shift);
  const Real s = f / (2 + f);
  const Real square = s * s;
  Real tail = 0;
  ST_UNROLL
  for (int term = F::log_terms; term > 0; --term) {
    tail = (tail + static_cast<Real>(2.0 / (2 * term + 1))) * square;
  }
  return real_fma(k, F::ln2_high, real_fma(k, F::ln2_low, real_fma(-s, f - tail, f)));
}

}  // namespace stenciltune::kernel
