// A sum of doubles whose bits do not depend on the order of its terms.
//
// Bin b counts multiples of 2^(40 b - 1074). A term is cut into a rounded slice for each bin, and
// slices add up exactly, as integers. Only the top bin that any term needs and the two below it
// are kept. So each term loses at most 2^-80 times the largest, whoever has added it.
#pragma once

#include "real_math.cuh"

namespace stenciltune::kernel {

constexpr int bin_bits = 40, kept_bins = 3, least_top_bin = kept_bins - 1;

ST_CONSTEXPR int exponent_of_bin(int bin) { return bin_bits * bin - 1074; }

/// The sum of a bin's slices, as `high` times 2^32 plus `low`.
struct BinTotal {
  int64 high;
  uint64 low;
};

/// Of any number of terms.
struct BinnedTotal {
  BinTotal bins[kept_bins];  // From `top` down.
  int64 top;
  uint64 specials;  // 1 for +inf, 2 for -inf, and both for NaN.

  ST_FUNCTION double value() const {
    const double infinity = power_of_two<double>(1024);
    if (specials != 0)
      return ((specials & 1) != 0 ? infinity : 0) - ((specials & 2) != 0 ? infinity : 0);
    double sum = 0;
    for (int i = kept_bins - 1; i >= 0; --i) {
      const auto high = bins[i].high + static_cast<int64>(bins[i].low >> 32);
      const auto low = static_cast<double>(bins[i].low & 0xffffffffU);
      sum = real_fma(sum, 0x1p-40, real_fma(static_cast<double>(high), 0x1p32, low));
    }
    return sum * power_of_two<double>(exponent_of_bin(static_cast<int>(top)));
  }
};

/// Right for up to 2^23 terms.
struct BinnedSum {
  uint64 slices[kept_bins] = {};
  int32 top = least_top_bin;
  uint32 specials = 0;

  ST_FUNCTION void raise_top(int bin) {
    const int by = bin > top ? bin - top : 0;
    slices[2] = by == 0 ? slices[2] : (by == 1 ? slices[1] : (by == 2 ? slices[0] : 0));
    slices[1] = by == 0 ? slices[1] : (by == 1 ? slices[0] : 0);
    slices[0] = by == 0 ? slices[0] : 0;
    top += by;
  }

  static ST_FUNCTION int upper_bits(double term) {
    return static_cast<int>(bits_as<uint64>(term) >> 32 & 0x7fffffff);
  }

  template <int count>
  ST_FUNCTION void add(const double (&terms)[count]) {
    int largest = 0;
    ST_UNROLL
    for (int i = 0; i < count; ++i) largest = larger(largest, upper_bits(terms[i]));
    // A slice is below 2^39, which holds for exponent fields up to 40 top - 13.
    const int field = largest >> 20;
    if (field > smaller(bin_bits * top - 13, 0x7fe)) {
      raise_top((field + 13 + bin_bits - 1) / bin_bits);
      ST_UNROLL
      for (int i = 0; i < count; ++i) {
        if (upper_bits(terms[i]) >> 20 == 0x7ff)
          specials |= (terms[i] < 0 ? 0 : 1) | (terms[i] > 0 ? 0 : 2);
      }
    }
    const double scale = power_of_two<double>(-exponent_of_bin(top));
    ST_UNROLL
    for (int i = 0; i < count; ++i) {
      double rest = terms[i] * scale;
      slices[0] += take_slice(rest, 0x1.8p52);
      slices[1] += take_slice(rest, 0x1.8p12);
      slices[2] += take_slice(rest, 0x1.8p-28);
    }
  }

  /// Adding `rounder` rounds to its last place, and leaves the count of those in the low bits.
  static ST_FUNCTION uint64 take_slice(double& rest, double rounder) {
    const double rounded = rest + rounder;
    rest -= rounded - rounder;
    return bits_as<uint64>(rounded) - bits_as<uint64>(rounder);
  }

  ST_FUNCTION void merge(BinnedSum other) {
    raise_top(other.top);
    other.raise_top(top);
    ST_UNROLL
    for (int i = 0; i < kept_bins; ++i) slices[i] += other.slices[i];
    specials |= other.specials;
  }
};

}  // namespace stenciltune::kernel
