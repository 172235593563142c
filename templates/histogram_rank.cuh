// A rank of a wide window, from a histogram that each thread has in shared memory. A thread walks
// down a column. Where a key is one digit, its histogram gains the window's lower edge and loses
// the upper one. Longer keys are found by radix selection: the window is counted for each digit.
#pragma once

#include "wide_folds.cuh"
#include "wide_results.cuh"

namespace stenciltune::kernel {

/// It does not wait for the word, as loading and storing that would.
ST_FUNCTION void add_to_shared(char* address, uint32 change) {
#if ST_ARCH
  atomicAdd(reinterpret_cast<uint32*>(address), change);
#else
  set_shared<4>(address, get_shared<4>(address) + change);
#endif
}

/// Several counts to a word, and all of a thread's words in one bank.
template <class Wide, int threads>
struct Histogram {
  static constexpr int a_word = counts_a_word(Wide::cell_count), bits = 32 / a_word;
  static constexpr int words = histogram_words(Wide::cell_count, Wide::key_bits);

  /// A search starts where the last one ended: at this word, with so many cells in those before.
  int pivot = 0, below = 0;

  static ST_FUNCTION char* address(uint32 word) {
    return shared_memory() + threadIdx.x * 4 + word * (threads * 4);
  }
  static ST_FUNCTION uint32 word_at(int index) { return get_shared<4>(address(index)); }
  static ST_FUNCTION int total_of(uint32 word) {
    constexpr uint32 ones = a_word == 4 ? 0x01010101U : (a_word == 2 ? 0x10001U : 1U);
    return word * ones >> (32 - bits);
  }

  ST_FUNCTION void clear() {
    ST_UNROLL_SOME
    for (int i = 0; i < words; ++i) set_shared<4>(address(i), 0);
    pivot = below = 0;
  }

  /// Only while the pivot is at the start.
  static ST_FUNCTION void add(uint32 bin, int change) {
    add_to_shared(address(bin / a_word), uint32(change) << bin * bits % 32);
  }

  template <int change>
  ST_FUNCTION void count(uint32 bin) {
    add(bin, change);
    if (static_cast<int>(bin) < pivot * a_word) below += change;
  }

  struct Found {
    int bin, rank_in_bin, count;
  };

  ST_FUNCTION Found find(int rank) {
    while (below > rank) below -= total_of(word_at(--pivot));
    uint32 word = word_at(pivot);
    for (; below + total_of(word) <= rank; word = word_at(++pivot)) below += total_of(word);
    Found found{pivot * a_word, rank - below, 0};
    ST_UNROLL
    for (int i = 0; i < a_word; ++i) {
      found.count = static_cast<int>(word & (~0U >> (32 - bits)));
      if (i + 1 == a_word || found.rank_in_bin < found.count) break;
      found = {found.bin + 1, found.rank_in_bin - found.count, 0};
      word >>= bits % 32;
    }
    return found;
  }
};

template <class Stencil, class Term, class Wide, class Policy>
struct Ranking {
  using Value = typename Wide::Value;
  using K = Keys<Wide>;
  using Key = typename K::Key;

  const Launch<Stencil>& launch;
  Histogram<Wide, Policy::threads> histogram = {};

  template <class Runs, class Visit>
  ST_FUNCTION void each_term(Position at, bool is_inside, const Visit& visit) const {
    const Terms<Stencil, Term, Value> terms{launch};
    if (is_inside) {
      terms.template each_in_rows<Runs, false>(at, visit);
    } else {
      terms.template each_in_rows<Runs, true>(at, visit);
    }
  }

  ST_FUNCTION bool is_inside(Position at) const {
    return window_is_inside<Term, Wide>(at, launch.geometry.extent);
  }

  ST_FUNCTION Value by_sliding(Position at, bool is_first) {
    const auto gain = [&](Value term) { histogram.template count<1>(K::of(term)); };
    if (is_first) {
      histogram.clear();
      each_term<typename Wide::Runs>(at, is_inside(at), gain);
    } else {
      const bool inside = is_inside(at) && is_inside(moved(at, on_axes<Stencil>(0, -1, 0)));
      each_term<typename Policy::Leaving>(
          at, inside, [&](Value term) { histogram.template count<-1>(K::of(term)); });
      each_term<typename Policy::Entering>(at, inside, gain);
    }
    return K::value_of(histogram.find(Wide::rank).bin);
  }

  ST_FUNCTION Value by_digits(Position at) {
    Key found = 0;
    int rank = Wide::rank, candidates = Wide::cell_count;
    ST_ROLLED
    for (int unknown = Wide::key_bits; unknown > 0;) {
      const Key most = ~Key{0} >> (8 * sizeof(Key) - unknown);
      unknown = larger(0, unknown - digit_bits);
      Key candidate = 0;
      bool has_nan = false;
      histogram.clear();
      each_term<typename Wide::Runs>(at, is_inside(at), [&](Value term) {
        has_nan = has_nan || K::is_nan(term);
        const Key rest = K::of(term) ^ found;
        if (rest > most) return;
        candidate = rest;
        histogram.add(static_cast<uint32>(rest >> unknown), 1);
      });
      if (has_nan) return K::nan();
      if (candidates == 1) return K::value_of(found | candidate);
      const auto digit = histogram.find(rank);
      found |= Key(digit.bin) << unknown;
      rank = digit.rank_in_bin;
      candidates = digit.count;
    }
    return K::value_of(found);
  }
};

template <class Stencil, class Term, class Wide, class Policy>
ST_FUNCTION void histogram_rank(const Launch<Stencil>& launch) {
  const Geometry& geometry = launch.geometry;
  const int column = blockIdx.x * Policy::threads + threadIdx.x;
  if (column >= geometry.extent.column) return;
  const int first = block_y(geometry) * geometry.strip_length;
  const int end = smaller(first + geometry.strip_length, height_of<Stencil>(geometry));
  Ranking<Stencil, Term, Wide, Policy> ranking{launch};
  ST_ROLLED
  for (int row = first; row < end; ++row) {
    const Position at = on_axes<Stencil>(column, row, block_z(geometry));
    if constexpr (Wide::key_bits <= digit_bits) {
      finish_cell(launch, at, ranking.by_sliding(at, row == first));
    } else {
      finish_cell(launch, at, ranking.by_digits(at));
    }
  }
}

}  // namespace stenciltune::kernel
