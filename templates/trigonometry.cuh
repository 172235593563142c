// sin, cos, tanh and atan2, made like the functions in real_math.cuh.
#pragma once

#include "real_math.cuh"

namespace stenciltune::kernel {

template <class Real>
struct Trigonometry;

template <>
struct Trigonometry<float> {
  static constexpr int last_power = 10, atan_terms = 9;
  static constexpr float near_limit = 0x1p15F;
  static constexpr float half_pi_high = 0x1.921fb6p0F, half_pi_middle = -0x1.777a5cp-25F;
  static constexpr float half_pi_low = -0x1.ee59dap-50F;
};

template <>
struct Trigonometry<double> {
  static constexpr int last_power = 18, atan_terms = 20;
  static constexpr double near_limit = 0x1p30;
  static constexpr double half_pi_high = 0x1.921fb54442d18p0,
                          half_pi_middle = 0x1.1a62633145c07p-54;
  static constexpr double half_pi_low = -0x1.f1976b7ed8fbcp-110;
};

/// `turns` quarter turns, and at most half a one more or less.
template <class Real>
struct Angle {
  int turns;
  Real rest;
};

/// Of a large angle, multiplied by just those bits of 2 / pi that give neither whole turns nor too
/// little to matter.
ST_RARE Angle<double> far_angle(double a) {
  // clang-format off
  static const uint32 two_over_pi[] = {0, 0,
      0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
      0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
      0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b,
      0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7,
      0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1,
      0x1f8d5d08, 0x56033046, 0xfc7b6bab};
  // clang-format on
  const auto bits = bits_as<uint64>(a);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1075;
  if (exponent > 971) return {0, a - a};
  const uint64 significand = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  // 192 bits of the product, of which the first two count quarter turns.
  uint32 product[6] = {};
  for (int half = 0; half < 2; ++half) {
    uint64 carry = 0;
    for (int word = 5 - half; word >= 0; --word) {
      const int first_bit = exponent + 62 + 32 * (word + half);
      const uint64 both =
          uint64{two_over_pi[first_bit / 32]} << 32 | two_over_pi[first_bit / 32 + 1];
      carry +=
          (both << first_bit % 32 >> 32) * (significand >> 32 * half & 0xffffffffU) + product[word];
      product[word] = static_cast<uint32>(carry);
      carry >>= 32;
    }
  }
  const uint32 turns = (product[0] + (1U << 29)) >> 30;
  double high = static_cast<int32>(product[0] - (turns << 30)) * 0x1p-30;
  double low = 0;
  for (int word = 1; word < 5; ++word) {
    const double part = product[word] * power_of_two<double>(-30 - 32 * word);
    const double sum = high + part;
    low += part - (sum - high);
    high = sum;
  }
  using T = Trigonometry<double>;
  const double rest =
      real_fma(high, T::half_pi_high, real_fma(low, T::half_pi_high, high * T::half_pi_middle));
  return a < 0 ? Angle<double>{-static_cast<int>(turns), -rest}
               : Angle<double>{static_cast<int>(turns), rest};
}

template <class Real>
ST_FUNCTION Angle<Real> reduced_angle(Real a) {
  using T = Trigonometry<Real>;
  if (!(real_abs(a) < T::near_limit)) {
    const auto far = far_angle(a);
    return {far.turns, static_cast<Real>(far.rest)};
  }
  const Real rounder = Real(1.5) * power_of_two<Real>(Format<Real>::fraction_bits);
  const Real rounded = real_fma(a, Real(0.6366197723675814), rounder);
  const Real k = rounder - rounded;
  return {
      static_cast<int>(bits_as<typename Format<Real>::Bits>(rounded) & 3),
      real_fma(k, T::half_pi_low, real_fma(k, T::half_pi_middle, real_fma(k, T::half_pi_high, a)))};
}

/// The Taylor series of sin or cos from `power` on, divided by r^power.
template <int power, class Real>
ST_FUNCTION Real wave_series(Real square) {
  constexpr auto coefficient = static_cast<Real>((power % 4 < 2 ? 1 : -1) / factorial<power>);
  if constexpr (power + 2 > Trigonometry<Real>::last_power) {
    return coefficient;
  } else {
    return real_fma(wave_series<power + 2>(square), square, coefficient);
  }
}

/// The sine of `a` and `more_turns` quarter turns.
template <class Real>
ST_FUNCTION Real wave(Real a, int more_turns) {
  const auto [turns, r] = reduced_angle(a);
  const Real square = r * r;
  const Real value = ((turns + more_turns) & 1) != 0
                         ? wave_series<0>(square)
                         : real_fma(wave_series<3>(square) * square, r, r);
  return ((turns + more_turns) & 2) != 0 ? -value : value;
}

template <class Real>
ST_FUNCTION Real real_sin(Real a) {
  return a == 0 ? a : wave(a, 0);
}

template <class Real>
ST_FUNCTION Real real_cos(Real a) {
  return wave(a, 1);
}

/// tanh(a) = m / (m + 2), where m = exp(2 a) - 1 is found with no cancellation.
template <class Real>
ST_FUNCTION Real real_tanh(Real a) {
  using F = Format<Real>;
  const Real twice = real_abs(a) < 20 ? 2 * real_abs(a) : 40;
  const Real k = real_round(twice * Real(1.4426950408889634));
  const Real r = real_fma(-k, F::ln2_low, real_fma(-k, F::ln2_high, twice));
  const Real power = power_of_two<Real>(static_cast<int>(k));
  const Real m = real_fma(real_fma(exp_series<2>(r) * r, r, r), power, power - 1);
  const Real magnitude = m / (m + 2);
  return a != a ? a : (has_sign_bit(a) ? -magnitude : magnitude);
}

/// The angle is folded to within 22.5 degrees of an axis or a diagonal.
template <class Real>
ST_FUNCTION Real real_atan2(Real y, Real x) {
  using T = Trigonometry<Real>;
  const bool is_steep = real_abs(y) > real_abs(x);
  Real near = real_abs(is_steep ? x : y), far = real_abs(is_steep ? y : x);
  if (far == 0) far = 1;
  if (near == far) near = far = 1;     // Infinities too.
  if (far > Real(1e30) && near > 1) {  // Their sum could overflow.
    near *= Real(0.25);
    far *= Real(0.25);
  }
  const bool is_diagonal = near > far * Real(0.41421356237309503);
  const Real t = (is_diagonal ? near - far : near) / (is_diagonal ? near + far : far);
  const Real square = t * t;
  Real tail = 0;
  ST_UNROLL
  for (int term = T::atan_terms; term > 0; --term)
    tail = real_fma(tail, square, static_cast<Real>((term % 2 == 0 ? 1.0 : -1.0) / (2 * term + 1)));
  const Real small = real_fma(tail * square, t, t);
  Real quarters = is_diagonal ? Real(0.5) : 0;
  if (is_steep) quarters = 1 - quarters;
  if (has_sign_bit(x)) quarters = 2 - quarters;
  const Real rest = is_steep == has_sign_bit(x) ? small : -small;
  const Real angle =
      real_fma(quarters, T::half_pi_high, real_fma(quarters, T::half_pi_middle, rest));
  return has_sign_bit(y) ? -angle : angle;
}

}  // namespace stenciltune::kernel
