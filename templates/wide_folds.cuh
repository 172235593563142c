// The arithmetic of wide windows: one step of a fold, and keys that order values for a rank.
#pragma once

#include "stencil.cuh"
#include "wide_geometry.cuh"

namespace stenciltune::kernel {

template <class Value>
using Unsigned = typename Choose<sizeof(Value) == 8, uint64, uint32>::Result;

/// What a fold works in. A partial sum of integers may leave the range of the whole, and so wraps.
template <class Wide, class Value = typename Wide::Value>
using Folded = typename Choose<is_real<Value> || (Wide::fold > Fold::weighted), Value,
                               Unsigned<Value>>::Result;

/// A weight whose product is rounded before it is added.
template <class Real>
struct Unfused {
  Real value;
};

/// `Held` is `Folded`, or a `Pair` of values that are not negative.
template <Fold fold, class Held>
struct Folding {
  static ST_FUNCTION Held start() {
    constexpr bool is_lowest = fold == Fold::maximum;
    if constexpr (same_type<Held, Pair>) {
      return {fold == Fold::minimum ? ~0U : 0U};
    } else if constexpr (fold <= Fold::weighted) {
      return 0;
    } else if constexpr (is_real<Held>) {
      return bits_as<float>(is_lowest ? 0xff800000U : 0x7f800000U);
    } else {
      return static_cast<Held>((~Unsigned<Held>{0} >> 1) + (is_lowest ? 1 : 0));
    }
  }

  static ST_FUNCTION Held of(Held a, Held b) {
    if constexpr (fold == Fold::minimum) return minimum(a, b);
    if constexpr (fold == Fold::maximum) return maximum(a, b);
    if constexpr (fold == Fold::sum) return a + b;
  }

  template <class Weight>
  static ST_FUNCTION Held with(Held total, Held term, [[maybe_unused]] Weight weight) {
    if constexpr (fold != Fold::weighted) {
      return of(total, term);
    } else if constexpr (same_type<Weight, Unfused<Held>>) {
      return total + real_product(weight.value, term);
    } else if constexpr (is_real<Held>) {
      return real_fma(weight, term, total);
    } else {
      return total + term * weight;
    }
  }
};

/// Unsigned keys of `Wide::key_bits`, in the order of the values, with -0 below +0.
template <class Wide>
struct Keys {
  using Value = typename Wide::Value;
  using Key = typename Choose<(Wide::key_bits > 32), uint64, uint32>::Result;
  static constexpr Key sign = ~(~Key{0} >> 1);

  static ST_FUNCTION Key of(Value value) {
    if constexpr (is_real<Value>) {
      const Key bits = bits_as<Key>(value);
      return bits ^ ((0 - (bits >> (Wide::key_bits - 1))) | sign);
    } else {
      return static_cast<Key>(value) - static_cast<Key>(Wide::lowest);
    }
  }

  static ST_FUNCTION Value value_of(Key key) {
    if constexpr (is_real<Value>) {
      return bits_as<Value>((key & sign) != 0 ? key ^ sign : ~key);
    } else {
      return static_cast<Value>(key + static_cast<uint64>(Wide::lowest));
    }
  }

  static ST_FUNCTION bool is_nan(Value value) { return value != value; }
  static ST_FUNCTION Value nan() { return value_of(~Key{0}); }
};

}  // namespace stenciltune::kernel
