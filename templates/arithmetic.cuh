// The operations that a stencil's functor is written in, beyond C++'s own.
#pragma once

#include "conversions.cuh"
#include "trigonometry.cuh"

namespace stenciltune::kernel {

template <class T>
constexpr bool is_real = same_type<T, float> || same_type<T, double>;

template <class T>
ST_FUNCTION T minimum(T a, T b) {
  if constexpr (is_real<T>) {
    return extreme_real<false>(a, b);
  } else {
    return a < b ? a : b;
  }
}

template <class T>
ST_FUNCTION T maximum(T a, T b) {
  if constexpr (is_real<T>) {
    return extreme_real<true>(a, b);
  } else {
    return a > b ? a : b;
  }
}

/// Python's `//`; by zero it gives 0.
template <class Integer>
ST_FUNCTION Integer floor_divide(Integer a, Integer b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

/// Python's `%`; by zero it gives 0.
template <class Integer>
ST_FUNCTION Integer modulo(Integer a, Integer b) {
  if (b == 0 || b == -1) return 0;
  const Integer remainder = a % b;
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/// The values of two cells in one register, as `low + high * 65536` modulo 2^32. Sums and
/// multiples are then right in both lanes at once, negative values included.
struct Pair {
  uint32 bits;
};

ST_FUNCTION Pair both_lanes(int32 value) { return {static_cast<uint32>(value) * 0x10001U}; }
ST_FUNCTION Pair operator+(Pair a, Pair b) { return {a.bits + b.bits}; }
ST_FUNCTION Pair operator-(Pair a, Pair b) { return {a.bits - b.bits}; }
ST_FUNCTION Pair operator-(Pair a) { return {0U - a.bits}; }
ST_FUNCTION Pair operator*(Pair a, int32 factor) { return {a.bits * static_cast<uint32>(factor)}; }

// These need lanes that are not negative.
ST_FUNCTION Pair operator&(Pair a, Pair b) { return {a.bits & b.bits}; }
ST_FUNCTION Pair operator|(Pair a, Pair b) { return {a.bits | b.bits}; }
ST_FUNCTION Pair operator^(Pair a, Pair b) { return {a.bits ^ b.bits}; }
ST_FUNCTION Pair minimum(Pair a, Pair b) { return {extreme_halves<false>(a.bits, b.bits)}; }
ST_FUNCTION Pair maximum(Pair a, Pair b) { return {extreme_halves<true>(a.bits, b.bits)}; }
ST_FUNCTION Pair operator>>(Pair a, int count) {
  if (count == 8) return {pick_bytes(a.bits, 0, 0x4341)};
  return {a.bits >> count & (0xffffU >> count) * 0x10001U};
}

/// `a * factor / 65536`, rounded down, where the product fits 32 bits.
ST_FUNCTION int32 scale(int32 a, uint32 factor) { return static_cast<int32>(a * factor >> 16); }
ST_FUNCTION Pair scale(Pair a, uint32 factor) {
  return {pick_bytes((a.bits & 0xffffU) * factor, (a.bits >> 16) * factor, 0x7632)};
}

ST_FUNCTION int32 unsigned_lane(Pair a, int lane) {
  return static_cast<int32>(lane == 0 ? a.bits & 0xffffU : a.bits >> 16);
}

/// A negative low lane has borrowed from the high one.
ST_FUNCTION int32 signed_lane(Pair a, int lane) {
  return lane == 0 ? static_cast<int16>(a.bits) : static_cast<int32>(a.bits + 0x8000U) >> 16;
}

/// Each lane as an int16 in its own half.
ST_FUNCTION Pair signed_halves(Pair a) { return {(a.bits + 0x8000U) ^ 0x8000U}; }

}  // namespace stenciltune::kernel
