// Stores a tile's rows: wide accesses for whole runs, single elements for the rest. Those of a
// reduction are added to the thread's total.
#pragma once

#include "strip.cuh"
#include "tile.cuh"
#include "totals.cuh"

namespace stenciltune::kernel {

/// Moves a row's run back to the aligned address before it, filling up from the previous lane's.
/// Returns how many columns it moved.
template <class R>
ST_FUNCTION int realign_run(R& row, const char* address) {
  constexpr int borrowed = R::access / R::word_bytes;
  // An aligned run moves back by a whole access, so that less than an access is always dropped.
  const int dropped = static_cast<int>(-reinterpret_cast<uint64>(address) % R::access);
  typename R::Word words[borrowed + R::own_words];
  ST_UNROLL
  for (int i = 0; i < borrowed; ++i)
    words[i] = from_lane(row.words[R::own_words - borrowed + i], -1);
  ST_UNROLL
  for (int i = 0; i < R::own_words; ++i) words[borrowed + i] = row.words[i];
  drop_bytes<R::access, R::E::bytes>(words, dropped);
  ST_UNROLL
  for (int i = 0; i < R::own_words; ++i) row.words[i] = words[i];
  return (R::access - dropped) / R::E::bytes;
}

/// The slices of one output from `first_slice` on, for the tile that starts at `at` in that image.
template <class Stencil, class Policy, int output, class Rows, int slices, int first_slice>
struct RowStorer {
  using R = typename Rows::R;
  using L = OutputLattice<Stencil, output>;
  static constexpr int count = (slices - first_slice) * Policy::across;
  static constexpr int element_bytes = R::E::bytes;
  static constexpr bool is_reduction = Stencil::outputs[output].reduction != Reduction::none;
  static constexpr bool realigns = Policy::realigns && R::access > element_bytes && !is_reduction;
  static constexpr int feeds = Stencil::outputs[output].feeds;
  /// If not, they are loaded here, which makes the warp wait.
  static constexpr bool has_margin_values = Policy::holds_margin && feeds >= 0;
  /// A warp that streams would wait for single cells in every tile.
  static constexpr bool loads_margin_runs = Policy::streams && feeds >= 0 && !has_margin_values &&
                                            !realigns &&
                                            Stencil::borders.column.low == Border::interior;

  const Launch<Stencil>& launch;
  Rows& results;
  Position at;
  Reach owned_rows;

  ST_FUNCTION R& row(int i) const {
    return results.rows[first_slice + i / Policy::across][i % Policy::across];
  }
  ST_FUNCTION int across(int i) const { return at.across + i % Policy::across * L::across_step; }
  ST_FUNCTION int along(int i) const {
    return at.along + (first_slice + i / Policy::across) * L::along_step;
  }
  ST_FUNCTION const Image& image() const { return launch.output(output); }
  ST_FUNCTION Position extent() const { return L::extent(launch.geometry, image()); }
  ST_FUNCTION Margin<Stencil, L::elements, !has_margin_values> margin() const { return {extent()}; }

  /// Adds the computed cells in `strip` to `total`.
  template <class Total>
  ST_FUNCTION void reduce(Reach strip, Total& total) const {
    const bool has_all_columns = columns_are_computed(at.column, at.column + R::run - 1);
    ST_UNROLL
    for (int i = 0; i < count; ++i) {
      if (!row_is_computed(i, strip)) continue;
      decltype(Total::identity()) values[R::run];
      ST_UNROLL
      for (int column = 0; column < R::run; ++column) values[column] = row(i).value(column);
      if (!has_all_columns) {
        const int first = pinned(at.column);
        ST_UNROLL
        for (int column = 0; column < R::run; ++column) {
          if (!columns_are_computed(first + column, first + column))
            values[column] = Total::identity();
        }
      }
      total.add(values);
    }
  }

  /// Stores the rows that lie in `strip`, if this lane `is_owner` of its run.
  ST_FUNCTION void store(Reach strip, bool is_owner) const {
    if (along(count - 1) < strip.first) return;  // Still warming up.
    char* runs[count];
    int lags[count];
    const int64 first_row = Policy::exchanges ? int64{at.across} : static_cast<uint32>(at.across);
    char* slice = image().data + first_row * image().across_pitch + along(0) * image().along_pitch +
                  static_cast<int64>(at.column) * element_bytes;
    ST_UNROLL
    for (int i = 0; i < count; ++i) {
      if (i > 0 && i % Policy::across == 0) slice += L::along_step * image().along_pitch;
      runs[i] =
          i % Policy::across == 0 ? slice : runs[i - 1] + L::across_step * image().across_pitch;
      lags[i] = 0;
      if constexpr (realigns) lags[i] = realign_run(row(i), runs[i]);
    }
    if (!is_owner || (Policy::exchanges && !realigns && at.column >= extent().column)) return;
    const int max_lag = realigns ? R::access / element_bytes : 0;
    const bool is_full = columns_are_computed(at.column - max_lag, at.column + R::run - 1) &&
                         row_is_computed(0, strip) && row_is_computed(count - 1, strip);
    if (is_full) {
      ST_UNROLL
      for (int i = 0; i < count; ++i) row(i).store(runs[i] - lags[i] * element_bytes);
    } else if (loads_margin_runs && at.column + R::run <= extent().column &&
               launch.template wanted<output>() == Wanted::all) {
      store_with_margin(runs, strip);
    } else {
      store_at_edge(runs, lags, strip);
    }
  }

  /// Whole runs, with the margin's cells from the input that they feed. The warp waits only once.
  ST_FUNCTION void store_with_margin(char* const* runs, Reach strip) const {
    if constexpr (loads_margin_runs) {
      R before[count];
      const int first = pinned(at.column);
      const bool has_all_columns = columns_are_computed(first, first + R::run - 1);
      ST_UNROLL
      for (int i = 0; i < count; ++i) {
        before[i].fill(0);
        if (!row_is_wanted(i, strip) || (has_all_columns && row_is_computed(i, strip))) continue;
        before[i].load(row_address(launch.input(feeds), across(i), along(i)) +
                       static_cast<int64>(first) * element_bytes);
      }
      ST_UNROLL
      for (int i = 0; i < count; ++i) {
        const bool is_margin = margin().has_row(across(i), along(i));
        ST_UNROLL
        for (int column = 0; column < R::run; ++column) {
          if (!is_margin && !margin().has_column(first + column))
            before[i].set_element(column, row(i).element(column));
        }
        if (row_is_wanted(i, strip)) before[i].store(runs[i]);
      }
    }
  }

  ST_FUNCTION bool columns_are_computed(int first, int last) const {
    return (!realigns || first >= 0) && last < extent().column && !margin().has_column(first) &&
           !margin().has_column(last);
  }
  ST_FUNCTION bool row_is_wanted(int i, Reach strip) const {
    const int row = i % Policy::across;
    if (Policy::exchanges && (row < owned_rows.first || row > owned_rows.last)) return false;
    return across(i) < extent().across && along(i) >= strip.first && along(i) <= strip.last;
  }
  ST_FUNCTION bool row_is_computed(int i, Reach strip) const {
    return row_is_wanted(i, strip) && !margin().has_row(across(i), along(i));
  }

  ST_FUNCTION void store_at_edge(char* const* runs, const int* lags, Reach strip) const {
    bool is_ragged[count];
    bool any_is_ragged = false;
    ST_UNROLL
    for (int i = 0; i < count; ++i) {
      const int first = at.column - lags[i];
      const bool is_whole =
          row_is_computed(i, strip) && columns_are_computed(first, first + R::run - 1);
      if (is_whole) row(i).store(runs[i] - lags[i] * element_bytes);
      is_ragged[i] = !is_whole && row_is_wanted(i, strip);
      any_is_ragged |= is_ragged[i];
    }
    if (any_is_ragged) store_ragged(runs, lags, is_ragged);
  }

  /// Of the column `offset` after the thread's own first. The lagging run's start is settled, or
  /// NVRTC 13.0 can fold the lag into an offset and lose its sign.
  static ST_FUNCTION char* address(char* run, int lag, int offset) {
    if constexpr (realigns) {
      return settled(run - lag * element_bytes) + (offset + lag) * element_bytes;
    } else {
      return run + offset * element_bytes;
    }
  }

  /// Whole words where they fit, and single elements for the rest.
  ST_FUNCTION void store_ragged(char* const* runs, const int* lags, const bool* is_ragged) const {
    ST_UNROLL
    for (int word = 0; word < R::own_words; ++word) {
      bool is_left[count];
      bool any_is_left = false;
      ST_UNROLL
      for (int i = 0; i < count; ++i) {
        const int offset = word * R::per_word - lags[i];
        const int first = at.column + offset, last = first + R::per_word - 1;
        const bool fits = R::per_word > 1 && is_ragged[i] && columns_are_computed(first, last) &&
                          !margin().has_row(across(i), along(i));
        if (fits)
          store_words<R::word_bytes>(address(runs[i], lags[i], offset), row(i).words + word);
        is_left[i] = is_ragged[i] && !fits && last >= 0 && first < extent().column;
        any_is_left |= is_left[i];
      }
      if (R::per_word == 1 || any_is_left) store_elements(word, runs, lags, is_left);
    }
  }

  /// The loop stays rolled, to keep the code small.
  ST_FUNCTION void store_elements(int word, char* const* runs, const int* lags,
                                  const bool* is_left) const {
    ST_ROLLED
    for (int element = 0; element < R::per_word; ++element) {
      ST_UNROLL
      for (int i = 0; i < count; ++i) {
        const int offset = word * R::per_word + element - lags[i];
        const int column = at.column + offset;
        if (!is_left[i] || !is_inside(column, extent().column)) continue;
        typename R::Word bits = row(i).words[word] >> (8 * element_bytes * element);
        const bool is_margin = margin().has_column(column) || margin().has_row(across(i), along(i));
        if (is_margin &&
            !load_margin_cell<Stencil, output>(launch, {column, across(i), along(i)}, bits))
          continue;
        store_words<element_bytes>(address(runs[i], lags[i], offset), &bits);
      }
    }
  }
};

/// Stores or reduces one output's `results`, for the tile at `at` in the grid.
template <int output, class Policy, int slices, int first_slice, class Stencil, class Rows,
          int steps>
ST_FUNCTION void deliver(const Launch<Stencil>& launch, Totals<Stencil, steps>& totals, int step,
                         Rows& results, Position at, const Strip& strip) {
  using Storer = RowStorer<Stencil, Policy, output, Rows, slices, first_slice>;
  using L = typename Storer::L;
  const Storer storer{launch, results, L::first_of(at), strip.rows};
  Reach rows{L::first_of({0, 0, strip.along.first}).along,
             L::first_of({0, 0, strip.along.last}).along};
  if (L::is_strided) rows.last = minimum(rows.last, storer.extent().along - 1);
  if constexpr (Storer::is_reduction) {
    if (strip.is_owner) storer.reduce(rows, totals.template at<output>(step));
  } else {
    if (step == steps - 1 && launch.template wanted<output>() != Wanted::nothing)
      storer.store(rows, strip.is_owner);
  }
}

template <int first_slice, class Stencil, class Part, class Policy, int slices>
ST_FUNCTION void deliver_tile(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals,
                              Tile<Part, Policy, slices>& tile, Position at, const Strip& strip) {
  for_each_index<Stencil::output_count>([&](auto index) {
    constexpr int output = decltype(index)::value;
    deliver<output, Policy, slices, first_slice>(
        launch, totals, 0, tile.cells.results.template at<output>(), at, strip);
  });
}

}  // namespace stenciltune::kernel
