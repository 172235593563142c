// Borders for values that a kernel has just computed, and so cannot load. A thread's window is wide
// enough to hold, with each cell past an edge that it needs, the cell that this one shows.
#pragma once

#include "window.cuh"

namespace stenciltune::kernel {

/// Cells `Line::first` up to `Line::end` of one axis, where cell 0 is at `origin` in the image.
/// Those before `Line::low_end` can be past the low edge, and those from `Line::high_first` on past
/// the high one. A pixel is `Line::unit` cells.
template <class Line, Border low, Border high>
struct Mender {
  static constexpr int unit = Line::unit;
  Line line;
  int origin, count;

  ST_FUNCTION void copy(int to, int from) const {
    if (from >= Line::first && from < Line::end) line.copy(to, from);
  }

  /// For a side that is constant, or repeats its edge.
  template <Border border, bool is_low>
  ST_FUNCTION void extend() const {
    constexpr int cells = is_low ? Line::low_end - Line::first : Line::end - Line::high_first;
    ST_UNROLL
    for (int outward = 0; outward < cells; ++outward) {
      const int i = is_low ? Line::low_end - 1 - outward : Line::high_first + outward;
      if (is_low ? origin + i >= 0 : origin + i < count) continue;
      if constexpr (border == Border::constant) {
        line.fill(i);
      } else {
        copy(i, is_low ? i + unit : i - unit);
      }
    }
  }

  /// The pixel that is `distance` past a mirroring side.
  template <Border border, bool is_low>
  ST_FUNCTION void mirror(int distance) const {
    const int shift = mirror_shift(border, distance) * unit;
    const int start = is_low ? -distance * unit : count + (distance - 1) * unit;
    ST_UNROLL
    for (int i = is_low ? Line::first : Line::high_first; i < (is_low ? Line::low_end : Line::end);
         ++i) {
      if (is_inside(origin + i - start, unit)) copy(i, is_low ? i + shift : i - shift);
    }
  }

  template <Border border, bool is_low>
  ST_FUNCTION void extend_if_flat() const {
    if constexpr (border == Border::constant || border == Border::replicate) {
      extend<border, is_low>();
    } else if constexpr (border == Border::reflect101) {
      if (count == unit) extend<Border::replicate, is_low>();
    }
  }

  /// Nearer cells come first, since in a narrow image a far one shows a cell past the other side.
  ST_FUNCTION void mend() const {
    extend_if_flat<low, true>();
    extend_if_flat<high, false>();
    ST_UNROLL
    for (int distance = 1; distance <= Line::reach; ++distance) {
      if constexpr (mirrors(low)) {
        if (low == Border::reflect || count > unit) mirror<low, true>(distance);
      }
      if constexpr (mirrors(high)) {
        if (high == Border::reflect || count > unit) mirror<high, false>(distance);
      }
    }
  }
};

template <class W, int channels>
struct ColumnsOfRow {
  using R = typename W::R;
  static constexpr int unit = channels, first = R::first_needed, end = R::end_needed;
  static constexpr int low_end = 0, high_first = unit, reach = -first / unit;
  static constexpr typename R::Word border_bits = W::info.border_bits;
  R& row;

  ST_FUNCTION void copy(int to, int from) const { row.set_element(to, row.element(from)); }
  ST_FUNCTION void fill(int column) const { row.set_element(column, border_bits); }
};

template <class Policy, class W>
struct RowsOfSlice {
  static constexpr int unit = 1, first = W::first_across, end = first + W::rows_a_slice;
  static constexpr int low_end = Policy::across - 1, high_first = 1;
  static constexpr int reach = larger(-first, end - Policy::across);
  static constexpr uint64 border_bits = W::info.border_bits;
  W& window;
  int slice;

  ST_FUNCTION void copy(int to, int from) const { window.row(to, slice) = window.row(from, slice); }
  ST_FUNCTION void fill(int row) const { window.row(row, slice).fill(border_bits); }
};

template <class Policy, class W>
struct SlicesOfWindow {
  static constexpr int unit = 1, first = 0, end = W::history + Policy::along;
  static constexpr int low_end = end, high_first = 0, reach = (W::history + 1) / 2;
  static constexpr int first_with_sides = W::info.side_slices.first - W::info.reads.along.first;
  static constexpr int with_sides =
      W::info.side_slices.last - W::info.side_slices.first + Policy::along;
  static constexpr uint64 border_bits = W::info.border_bits;
  W& window;

  /// Rows beside the thread's own are copied only where they are read, or they would take
  /// registers.
  ST_FUNCTION void copy(int to, int from) const {
    const bool has_sides = is_inside(to - first_with_sides, with_sides) &&
                           is_inside(from - first_with_sides, with_sides);
    ST_UNROLL
    for (int i = 0; i < W::rows_a_slice; ++i) {
      if (has_sides || is_inside(i + W::first_across, Policy::across))
        window.rows[to * W::rows_a_slice + i] = window.rows[from * W::rows_a_slice + i];
    }
  }
  ST_FUNCTION void fill(int slice) const {
    ST_UNROLL
    for (int i = 0; i < W::rows_a_slice; ++i)
      window.rows[slice * W::rows_a_slice + i].fill(border_bits);
  }
};

/// Of the slices that have just got their rows beside, for the window of the tile at `at`.
template <class Policy, class W>
ST_FUNCTION void mend_rows(W& window, Position at, Position extent) {
  using Line = RowsOfSlice<Policy, W>;
  constexpr Sides sides = W::info.borders.across;
  constexpr int due = W::info.side_slices.last;
  if (at.across + Line::first >= 0 && at.across + Line::end <= extent.across) return;
  ST_UNROLL
  for (int slice = due; slice < due + Policy::along; ++slice)
    Mender<Line, sides.low, sides.high>{{window, slice}, at.across, extent.across}.mend();
}

template <class Policy, class W>
ST_FUNCTION void mend_slices(W& window, Position at, Position extent) {
  using Line = SlicesOfWindow<Policy, W>;
  constexpr Sides sides = W::info.borders.along;
  const int origin = at.along + W::lead - W::history;
  // A branch pays where a slice has several rows.
  if (W::rows_a_slice > 1 && origin >= 0 && origin + Line::end <= extent.along) return;
  Mender<Line, sides.low, sides.high>{{window}, origin, extent.along}.mend();
}

template <class W>
ST_FUNCTION void mend_columns(W& window, Position at, Position extent) {
  using RowMender = Mender<ColumnsOfRow<W, W::L::channels>, W::info.borders.column.low,
                           W::info.borders.column.high>;
  window.for_each_halo_row([&](auto& row) {
    RowMender{{row}, at.column * W::L::elements, extent.column * W::L::elements}.mend();
  });
}

}  // namespace stenciltune::kernel
