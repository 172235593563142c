// A replicated border for values that a fused step has just computed, and so cannot be loaded. A
// window that holds the cell itself also holds the edge that lies between it and any of its reads.
#pragma once

#include "tile.cuh"

namespace stenciltune::kernel {

template <class Stencil>
struct RepeatedEdges {
  /// Steps are fused with a reflected border only where it is one cell deep, and so the same.
  static constexpr bool repeats(Border border) {
    return border == Border::replicate || border == Border::reflect;
  }
  static constexpr bool in_columns = repeats(Stencil::borders.column);
  static constexpr bool in_rows = repeats(Stencil::borders.along);
  Position extent;

  /// Whether the cell reads past such an edge.
  ST_FUNCTION bool are_read_by(int column, int along) const {
    constexpr Reach x = Stencil::footprint.column, y = Stencil::footprint.along;
    return (in_columns && is_margin<Border::interior, x.first, x.last>(column, extent.column)) ||
           (in_rows && is_margin<Border::interior, y.first, y.last>(along, extent.along));
  }

  /// For the window of a tile whose first row is `along`.
  template <class W>
  ST_FUNCTION void fill_rows(W& window, int along) const {
    constexpr int count = in_rows ? W::history + W::new_rows : 0;
    const int first = along + W::lead - W::history;
    ST_UNROLL
    for (int i = 1; i < count; ++i) {
      if (first + i >= extent.along) window.rows[i] = window.rows[i - 1];
    }
    ST_UNROLL
    for (int i = count - 2; i >= 0; --i) {
      if (first + i < 0) window.rows[i] = window.rows[i + 1];
    }
  }

  /// For the rows that have halos, in the window of a run that starts at `column`.
  template <class W>
  ST_FUNCTION void fill_columns(W& window, int column) const {
    constexpr int first = W::info.halo_slices.first, end = W::info.halo_slices.last + W::new_rows;
    constexpr int pixel = Stencil::channels;
    ST_UNROLL
    for (int along = first; in_columns && along < end; ++along) {
      ST_UNROLL
      for (int i = pixel; i < W::R::end_needed; ++i) {
        if (column + i >= extent.column) window.row(0, along).copy_element(i, i - pixel);
      }
      ST_UNROLL
      for (int i = -1; i >= W::R::first_needed; --i) {
        if (column + i < 0) window.row(0, along).copy_element(i, i + pixel);
      }
    }
  }
};

}  // namespace stenciltune::kernel
