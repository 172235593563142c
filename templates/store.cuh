// Stores a tile's rows: wide accesses for whole runs, single elements for the rest.
#pragma once

#include "tile.cuh"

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
    words[i] = from_lane<-1>(row.words[R::own_words - borrowed + i]);
  ST_UNROLL
  for (int i = 0; i < R::own_words; ++i) words[borrowed + i] = row.words[i];
  drop_bytes<R::access, R::E::bytes>(words, dropped);
  ST_UNROLL
  for (int i = 0; i < R::own_words; ++i) row.words[i] = words[i];
  return (R::access - dropped) / R::E::bytes;
}

/// The slices of one output from `first_slice` on, for the tile at `at`.
template <class Stencil, class Policy, int output, int slices, int first_slice>
struct RowStorer {
  using R = typename Results<Stencil, Policy, output, slices>::R;
  static constexpr int count = (slices - first_slice) * Policy::across;
  static constexpr int element_bytes = R::E::bytes;

  const Launch<Stencil>& launch;
  Results<Stencil, Policy, output, slices>& results;
  Position at;

  ST_FUNCTION R& row(int i) const {
    return results.rows[first_slice + i / Policy::across][i % Policy::across];
  }
  ST_FUNCTION int across(int i) const { return at.across + i % Policy::across; }
  ST_FUNCTION int along(int i) const { return at.along + first_slice + i / Policy::across; }
  ST_FUNCTION char* address(int i, int column) const {
    return row_address(launch.outputs[output], across(i), along(i)) +
           static_cast<int64>(column) * element_bytes;
  }

  /// Stores the rows that lie in `strip`, if this lane `is_owner` of its run.
  ST_FUNCTION void store(Reach strip, bool is_owner) const {
    const Edges<Stencil> edges{launch.geometry.extent};
    int columns[count];
    bool is_ragged[count];
    bool any_is_ragged = false;
    ST_UNROLL
    for (int i = 0; i < count; ++i) {
      columns[i] = at.column;
      if constexpr (Policy::realigns && R::access > element_bytes && R::access >= 4) {
        columns[i] -= realign_run(row(i), address(i, at.column));
      }
      const int last = columns[i] + R::run - 1;
      const bool is_wanted = is_owner && across(i) < edges.extent.across &&
                             along(i) >= strip.first && along(i) <= strip.last;
      const bool is_whole = (!Policy::realigns || columns[i] >= 0) && last < edges.extent.column &&
                            !edges.column_is_margin(columns[i]) && !edges.column_is_margin(last) &&
                            !edges.row_is_margin(across(i), along(i));
      if (is_wanted && is_whole) store_whole(i, columns[i]);
      is_ragged[i] = is_wanted && !is_whole;
      any_is_ragged |= is_ragged[i];
    }
    if (any_is_ragged) store_ragged(columns, is_ragged);
  }

  ST_FUNCTION void store_whole(int i, int column) const {
    ST_UNROLL
    for (int byte = 0; byte < R::run_bytes; byte += R::access) {
      store_words<R::access>(address(i, column) + byte, row(i).words + byte / R::word_bytes);
    }
  }

  /// Only threads at an edge come here, so the loop within a word stays rolled.
  ST_FUNCTION void store_ragged(const int* columns, const bool* is_ragged) const {
    const Edges<Stencil> edges{launch.geometry.extent};
    ST_UNROLL
    for (int word = 0; word < R::own_words; ++word) {
      ST_ROLLED
      for (int element = 0; element < R::per_word; ++element) {
        ST_UNROLL
        for (int i = 0; i < count; ++i) {
          const int column = columns[i] + word * R::per_word + element;
          if (!is_ragged[i] || !is_inside(column, edges.extent.column)) continue;
          if (edges.column_is_margin(column) || edges.row_is_margin(across(i), along(i))) {
            copy_margin_cell<Stencil, output>(launch, {column, across(i), along(i)});
          } else {
            const typename R::Word bits = row(i).words[word] >> (8 * element_bytes * element);
            store_words<element_bytes>(address(i, column), &bits);
          }
        }
      }
    }
  }
};

template <int first_slice, class Stencil, class Policy, int slices>
ST_FUNCTION void store_tile(const Launch<Stencil>& launch, Tile<Stencil, Policy, slices>& tile,
                            Position at, Reach strip, bool is_owner) {
  for_each_index<Stencil::output_count>([&](auto index) {
    constexpr int output = decltype(index)::value;
    RowStorer<Stencil, Policy, output, slices, first_slice>{launch,
                                                            tile.results.template at<output>(), at}
        .store(strip, is_owner);
  });
}

}  // namespace stenciltune::kernel
