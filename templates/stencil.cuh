// What a generated stencil says about itself, and what every template asks of it.
//
// A stencil is a struct with `Real`, `dimensions`, `channels`, `borders`, `footprint`, `inputs`,
// `outputs`, `warm_up`, `Arguments`, `Carry`, and `compute(cell, carry, launch)`, which reads
// and writes one cell. `Carry` is what a cell leaves for the next one along the thread's walk.
// `inputs` has `window_count` entries: any past `input_count` are second windows on the inputs, or
// windows on stages that the kernel computes. `borders` are `interior` where a margin is left out,
// and `wrap` where every image wraps. It reads `looked_up_count` more images with no window. The
// last `reduction_count` of its outputs are reductions, whose values are added up and not stored.
#pragma once

#include "arithmetic.cuh"
#include "geometry.cuh"

namespace stenciltune::kernel {

// clang-format off
enum class Type { uint8, int8, uint16, int16, int32, half, float32, float64, int64, boolean, uint32, bfloat16 };
// clang-format on

struct Input {
  Type type;
  Footprint reads;
  Footprint halo_reads;  // Those from other columns.
  Reach side_slices;     // Those in which rows across the walk are read.
  Borders borders;
  uint64 border_bits;  // One element of a constant border.
  bool is_stage;       // It is computed by this kernel, and not loaded.
  Sampling sampling;
};

/// How `compute` writes an output: a value at a time, or as a `Pair`, whose lanes may hold a
/// one-byte result in their upper halves.
enum class Written { singly, paired, paired_high };

struct Output {
  Type type;
  int feeds;  // An input's index, or -1.
  Written written;
  Sampling sampling;
  Reduction reduction;
  bool is_optional;  // Some passes do without it.
};

template <bool condition, class A, class B>
struct Choose {
  using Result = A;
};
template <class A, class B>
struct Choose<false, A, B> {
  using Result = B;
};

template <int index, class First, class... Rest>
struct Nth : Nth<index - 1, Rest...> {};
template <class First, class... Rest>
struct Nth<0, First, Rest...> {
  using Result = First;
};

template <Type type>
struct Element {
  static constexpr bool is_byte =
      type == Type::uint8 || type == Type::int8 || type == Type::boolean;
  static constexpr bool is_word =
      type == Type::int32 || type == Type::uint32 || type == Type::float32;
  static constexpr int bytes =
      type == Type::float64 || type == Type::int64 ? 8 : (is_word ? 4 : (is_byte ? 1 : 2));
  /// The register that holds one or more elements.
  using Word = typename Choose<bytes == 8, uint64, uint32>::Result;

  /// The value of the element in the low bits of `word`.
  static ST_FUNCTION auto decode(Word word) {
    if constexpr (type == Type::uint8 || type == Type::boolean)
      return static_cast<int32>(word & 0xffU);
    if constexpr (type == Type::int8) return static_cast<int32>(static_cast<int8>(word));
    if constexpr (type == Type::uint16) return static_cast<int32>(word & 0xffffU);
    if constexpr (type == Type::int16) return static_cast<int32>(static_cast<int16>(word));
    if constexpr (type == Type::int32) return static_cast<int32>(word);
    if constexpr (type == Type::int64 || type == Type::uint32) return static_cast<int64>(word);
    if constexpr (type == Type::bfloat16) return bits_as<float>(word << 16);
    if constexpr (type == Type::half) return half_to_float(static_cast<uint16>(word));
    if constexpr (type == Type::float32) return bits_as<float>(word);
    if constexpr (type == Type::float64) return bits_as<double>(word);
  }

  /// A word with `value` in its low bits. The functor has already saturated an integer.
  template <class Value>
  static ST_FUNCTION Word encode(Value value) {
    if constexpr (type == Type::float64) {
      return bits_as<Word>(static_cast<double>(value));
    } else if constexpr (type == Type::float32) {
      return bits_as<Word>(static_cast<float>(value));
    } else if constexpr (type == Type::half) {
      using Real = typename Choose<same_type<Value, double>, double, float>::Result;
      return round_to_half(static_cast<Real>(value));
    } else if constexpr (type == Type::bfloat16) {
      using Real = typename Choose<same_type<Value, float>, float, double>::Result;
      return round_to_bfloat16(static_cast<Real>(value));
    } else {
      return static_cast<Word>(value);
    }
  }
};

/// A kernel's one parameter.
template <class Stencil>
struct Launch {
  static constexpr int first_looked_up = Stencil::input_count + Stencil::output_count;
  static constexpr int first_tallies = first_looked_up + Stencil::looked_up_count;

  Image images[first_tallies + (Stencil::reduction_count > 0 ? 1 : 0)];
  Geometry geometry;
  alignas(8) typename Stencil::Arguments arguments;

  ST_FUNCTION const Image& input(int index) const { return images[index]; }
  ST_FUNCTION const Image& output(int index) const { return images[Stencil::input_count + index]; }
  ST_FUNCTION const Image& looked_up(int index) const { return images[first_looked_up + index]; }
  ST_FUNCTION char* tallies() const { return images[first_tallies].data; }

  template <int index>
  ST_FUNCTION Wanted wanted() const {
    constexpr bool is_optional = Stencil::outputs[index].is_optional;
    return is_optional ? output(index).wanted : Wanted::all;
  }
};

template <int value_>
struct Index {
  static constexpr int value = value_;
};

// These three go by halves, since NVRTC nests at most 200 templates and a kernel may have more
// images than that.

/// Calls `work(Index<0>())` to `work(Index<count - 1>())`.
template <int count, int first = 0, class Work>
ST_FUNCTION void for_each_index(const Work& work) {
  if constexpr (count == 1) work(Index<first>());
  if constexpr (count > 1) {
    for_each_index<count / 2, first>(work);
    for_each_index<count - count / 2, first + count / 2>(work);
  }
}

/// An `Item<i>` for each image.
template <template <int> class Item, int count, int first = 0>
struct PerImage {
  PerImage<Item, count / 2, first> low;
  PerImage<Item, count - count / 2, first + count / 2> high;

  template <int i>
  ST_FUNCTION Item<i>& at() {
    if constexpr (i < first + count / 2) {
      return low.template at<i>();
    } else {
      return high.template at<i>();
    }
  }
};
template <template <int> class Item, int first>
struct PerImage<Item, 1, first> {
  Item<first> item;

  template <int>
  ST_FUNCTION Item<first>& at() {
    return item;
  }
};
template <template <int> class Item, int first>
struct PerImage<Item, 0, first> {};

/// The sum of `Item<i>::bytes`.
template <template <int> class Item, int count, int first = 0>
ST_CONSTEXPR int total_bytes() {
  if constexpr (count > 1) {
    return total_bytes<Item, count / 2, first>() +
           total_bytes<Item, count - count / 2, first + count / 2>();
  } else if constexpr (count == 1) {
    return Item<first>::bytes;
  } else {
    return 0;
  }
}

}  // namespace stenciltune::kernel
