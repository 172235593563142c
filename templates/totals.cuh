// Reductions. A thread keeps a total of its cells, and its warp adds those to a tally in global
// memory. A further launch of the same kernel settles the tallies, and clears them for the next
// pass. Every operation on a tally is exact, so their order changes no bit.
#pragma once

#include "binned_sum.cuh"
#include "places.cuh"

namespace stenciltune::kernel {

ST_FUNCTION int lane_in_warp() { return thread_in_block() % warp_size; }

/// Lane 0 gets the `merge` of all lanes' totals. The whole warp must call it.
template <class Total>
ST_FUNCTION Total merged_over_warp(Total total) {
  ST_ROLLED
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    auto other = bits_as<Vector<uint32, sizeof(Total)>>(total);
    ST_UNROLL
    for (int i = 0; i < other.count; ++i) other.words[i] = from_lane(other.words[i], distance);
    total.merge(bits_as<Total>(other));
  }
  return total;
}

/// Of words that wrap, or with `keeps_largest` their largest. Either way it starts at 0.
template <bool keeps_largest>
struct WordTotal {
  uint64 word;

  ST_FUNCTION void merge(WordTotal other) {
    word = keeps_largest ? maximum(word, other.word) : word + other.word;
  }
  ST_FUNCTION void hand_in(char* tally, int index) const {
    if (word != 0) update_atomically<keeps_largest>(tally + 8 * index, word);
  }
  /// Of one word of each tally, for lane 0.
  static ST_FUNCTION uint64 settled(const char* tallies, int index) {
    static_assert(tally_count == warp_size);
    WordTotal own;
    load_words<8>(&own.word, tallies + 8 * (lane_in_warp() * tally_words + index));
    return merged_over_warp(own).word;
  }
};
using WordSum = WordTotal<false>;
using WordMaximum = WordTotal<true>;

template <class Value>
struct IntegerSum {
  WordSum sum = {};

  static ST_FUNCTION Value identity() { return 0; }
  template <int count>
  ST_FUNCTION void add(const Value (&values)[count]) {
    ST_UNROLL
    for (int i = 0; i < count; ++i) sum.word += static_cast<int64>(values[i]);
  }
  ST_FUNCTION void merge(IntegerSum other) { sum.merge(other.sum); }
  ST_FUNCTION void hand_in(char* tally) const { sum.hand_in(tally, 0); }
  static ST_FUNCTION uint64 settled(const char* tallies) { return WordSum::settled(tallies, 0); }
};

/// Its tally has the top bin, the counts of +inf and -inf, and then the halves of each bin.
template <class Value>
struct RealSum {
  BinnedSum sum = {};

  static ST_FUNCTION Value identity() { return 0; }
  template <int count>
  ST_FUNCTION void add(const Value (&values)[count]) {
    double terms[count];
    ST_UNROLL
    for (int i = 0; i < count; ++i) terms[i] = values[i];
    sum.add(terms);
  }
  ST_FUNCTION void merge(const RealSum& other) { sum.merge(other.sum); }

  ST_FUNCTION void hand_in(char* tally) const {
    WordMaximum{static_cast<uint64>(sum.top)}.hand_in(tally, 0);
    WordSum{sum.specials & 1}.hand_in(tally, 1);
    WordSum{sum.specials & 2}.hand_in(tally, 2);
    ST_UNROLL
    for (int i = 0; i < kept_bins; ++i) {
      const int index = 3 + 2 * (sum.top - i);
      WordSum{static_cast<uint64>(static_cast<int64>(sum.slices[i]) >> 32)}.hand_in(tally, index);
      WordSum{sum.slices[i] & 0xffffffffU}.hand_in(tally, index + 1);
    }
  }

  static ST_FUNCTION BinnedTotal settled(const char* tallies) {
    const int top =
        larger(least_top_bin, from_first_lane(static_cast<int>(WordMaximum::settled(tallies, 0))));
    BinnedTotal total{{}, top, 0};
    ST_UNROLL
    for (int i = 0; i < kept_bins; ++i) {
      const int index = 3 + 2 * (top - i);
      total.bins[i] = {static_cast<int64>(WordSum::settled(tallies, index)),
                       WordSum::settled(tallies, index + 1)};
    }
    total.specials |= WordSum::settled(tallies, 1) != 0 ? 1 : 0;
    total.specials |= WordSum::settled(tallies, 2) != 0 ? 2 : 0;
    return total;
  }
};

/// Its tally is a key that grows as the extreme gets further out. That of no value at all is 0.
template <class Value, bool is_largest>
struct Extreme {
  static constexpr uint64 sign = 1ULL << 63;
  static constexpr uint64 flip = is_largest ? 0 : ~0ULL;
  /// What the key of an infinity would be without it.
  static constexpr uint64 bias = is_real<Value> ? (1ULL << 52) - 1 : 0;
  Value extreme = identity();

  static ST_FUNCTION Value identity() {
    if constexpr (is_real<Value>) {
      return (is_largest ? -1 : 1) * power_of_two<Value>(Format<Value>::bias + 1);
    } else {
      return static_cast<Value>(sign >> (64 - 8 * sizeof(Value)) ^ flip);
    }
  }
  ST_FUNCTION void merge(Extreme other) {
    extreme = is_largest ? maximum(extreme, other.extreme) : minimum(extreme, other.extreme);
  }
  template <int count>
  ST_FUNCTION void add(const Value (&values)[count]) {
    ST_UNROLL
    for (int i = 0; i < count; ++i) merge({values[i]});
  }

  ST_FUNCTION void hand_in(char* tally) const {
    uint64 ordered = 0;
    if constexpr (is_real<Value>) {
      const auto bits = bits_as<uint64>(static_cast<double>(extreme));
      ordered = extreme != extreme ? ~flip : (bits >= sign ? ~bits : bits | sign);
    } else {
      if (extreme == identity()) return;  // The kernel's integers stay clear of it.
      ordered = static_cast<int64>(extreme) ^ sign;
    }
    WordMaximum{(ordered ^ flip) - bias}.hand_in(tally, 0);
  }
  static ST_FUNCTION uint64 settled(const char* tallies) {
    const uint64 ordered = (WordMaximum::settled(tallies, 0) + bias) ^ flip;
    return is_real<Value> && ordered < sign ? ~ordered : ordered ^ sign;
  }
};

ST_FUNCTION PartialTotal to_hand_over(uint64 value, bool /*is_partial*/) { return {{value}}; }
ST_FUNCTION PartialTotal to_hand_over(const BinnedTotal& sum, bool is_partial) {
  return is_partial ? bits_as<PartialTotal>(sum) : PartialTotal{{bits_as<uint64>(sum.value())}};
}

/// A thread's totals of each reduction, in each of the steps that its kernel fuses.
template <class Stencil, int steps>
struct Totals {
  static constexpr int count = Stencil::reduction_count, first = Stencil::output_count - count;

  template <int index>
  struct Kind {
    static constexpr Output info = Stencil::outputs[first + index];
    using Value = decltype(Element<info.type>::decode(0));
    using Sum = typename Choose<is_real<Value>, RealSum<Value>, IntegerSum<Value>>::Result;
    using Total = typename Choose<info.reduction == Reduction::sum, Sum,
                                  Extreme<Value, info.reduction == Reduction::max>>::Result;
    Total of_step[steps];
  };
  PerImage<Kind, count> all;

  template <int output>
  ST_FUNCTION auto& at(int step) {
    return all.template at<output - first>().of_step[step];
  }

  static ST_FUNCTION char* tallies(const Launch<Stencil>& launch, int step, int index) {
    return launch.tallies() + (step * count + index) * tallies_bytes;
  }

  /// With fewer steps left than are fused, the first ones do not count.
  ST_FUNCTION void hand_in(const Launch<Stencil>& launch) {
    for_each_index<count>([&](auto index) {
      const uint32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      ST_UNROLL
      for (int step = 0; step < steps; ++step) {
        const int counted = step - (steps - launch.geometry.step_count);
        if (counted < 0) continue;
        const auto total = merged_over_warp(at<first + decltype(index)::value>(step));
        if (lane_in_warp() == 0)
          total.hand_in(tallies(launch, counted, index.value) +
                        block % tally_count * tally_words * 8);
      }
    });
  }

  /// Does the launch's task, unless that is to compute. It has a block for each step.
  static ST_FUNCTION bool does_other_task(const Launch<Stencil>& launch) {
    if (count == 0 || launch.geometry.task == Task::compute) return false;
    for_each_index<count>([&](auto index) {
      if (thread_in_block() >= warp_size) return;
      char* own = tallies(launch, blockIdx.x, index.value);
      if (launch.geometry.task != Task::clear) {
        const bool is_partial = launch.geometry.task == Task::hand_over;
        const auto total =
            to_hand_over(Kind<decltype(index)::value>::Total::settled(own), is_partial);
        const int words = is_partial ? partial_words : 1;
        char* to = launch.output(first + index.value).data + 8 * words * blockIdx.x;
        ST_UNROLL
        for (int i = 0; i < partial_words; ++i) {
          if (lane_in_warp() == 0 && i < words) store_words<8>(to + 8 * i, &total.words[i]);
        }
      }
      const uint32 zeros[4] = {};
      for (int byte = 16 * lane_in_warp(); byte < tallies_bytes; byte += 16 * warp_size)
        store_words<16>(own + byte, zeros);
    });
    return true;
  }
};

}  // namespace stenciltune::kernel
