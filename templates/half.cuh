// Half precision and bfloat16 without the GPU's conversion instructions.
#pragma once

#include "basics.cuh"

namespace stenciltune::kernel {

ST_FUNCTION float portable_half_to_float(uint16 half) {
  const uint32 sign = (half & 0x8000U) << 16;
  const uint32 magnitude = (half & 0x7fffU) << 13;
  if ((half & 0x7c00U) == 0x7c00U) return bits_as<float>(sign | 0x7f800000U | magnitude);
  return bits_as<float>(sign | magnitude) * 0x1p112F;  // The difference of the exponent biases.
}

/// To nearest even, in one rounding.
ST_FUNCTION uint16 portable_round_to_half(double value) {
  const auto bits = bits_as<uint64>(value);
  const auto sign = static_cast<uint16>((bits >> 48) & 0x8000U);
  const double magnitude = sign != 0 ? -value : value;
  if (value != value) return 0x7fffU;
  if (magnitude >= 65520.0) return sign | 0x7c00U;
  const int unlimited_exponent = static_cast<int>((bits >> 52) & 0x7ffU) - 1023;
  const int exponent = unlimited_exponent < -14 ? -14 : unlimited_exponent;
  // Adding a power of two whose last place is the half's leaves the rounded significand behind.
  const uint64 rounder = static_cast<uint64>(exponent + 42 + 1023) << 52;
  const uint64 significand = bits_as<uint64>(magnitude + bits_as<double>(rounder)) - rounder;
  return static_cast<uint16>(sign | (((exponent + 14) << 10) + significand));
}

ST_FUNCTION uint16 portable_round_to_bfloat16(float value) {
  const auto bits = bits_as<uint32>(value);
  return value != value ? 0x7fffU : (bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
}

/// An inexact float is made odd, so that it cannot pass for a tie.
ST_FUNCTION uint16 portable_round_to_bfloat16(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = bits_as<uint32>(nearest);
  if (value != value) return 0x7fffU;
  if (nearest != value && bits % 2 == 0) bits += (nearest < value) == (value > 0) ? 1 : -1;
  return portable_round_to_bfloat16(bits_as<float>(bits));
}

}  // namespace stenciltune::kernel
