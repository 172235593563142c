// Loads rows from global memory. Inside the image that is wide accesses and nothing else. At an
// edge, the wide accesses that fit come first, so that they are in flight together, and then a
// repair of what lies past the edge.
#pragma once

#include "row.cuh"

namespace stenciltune::kernel {

/// `slices` slices of `rows_a_slice` rows of one input, whose first run starts at `first` in
/// that image.
template <class Stencil, int input, class R, int rows_a_slice, int slices, bool realigns = false>
struct RowLoader {
  using Word = typename R::Word;
  using L = InputLattice<Stencil, input>;
  static constexpr int count = rows_a_slice * slices;
  static constexpr int element_bytes = R::E::bytes;
  static constexpr uint64 border_bits = Stencil::inputs[input].border_bits;
  /// A row that starts anywhere is taken from the aligned accesses around it.
  static constexpr int slack = realigns ? R::access - element_bytes : 0;
  static constexpr int span =
      round_up(R::word_count * R::word_bytes + slack, realigns ? R::access : 1);

  R* rows;
  const Image& image;
  Edges<Stencil, input> edges;
  Position first;
  bool wants_left, wants_right;  // Halos that a shuffle supplies are not loaded.
  // Fused levels go on computing past a periodic edge. Else no cell reads beyond the footprint.
  bool wants_far_columns = false;

  template <bool whole_warp>
  ST_FUNCTION void load() {
    if (in_all_lanes<whole_warp>(rows_are_inside(0) && span_is_inside(0))) {
      load_inside();
    } else {
      first.column = pinned(first.column);
      load_at_edge();
    }
  }

  /// Of rows that are inside the image.
  ST_FUNCTION void find_runs(const char** runs) const {
    const char* slice = row_address(image, first.across, first.along) +
                        static_cast<int64>(first.column) * element_bytes;
    ST_UNROLL
    for (int row = 0; row < count; ++row) {
      if (row > 0 && row % rows_a_slice == 0)
        slice = settled(slice + L::along_step * image.along_pitch);
      runs[row] = settled(
          row % rows_a_slice == 0 ? slice : runs[row - 1] + L::across_step * image.across_pitch);
    }
  }

  ST_FUNCTION void load_inside() const {
    const char* runs[count];
    find_runs(runs);
    if constexpr (realigns) {
      load_realigned(runs);
    } else {
      load_aligned(
          runs, [](int) { return true; }, [](int) { return true; });
    }
  }

  /// Constants are set first, since to change a loaded word means to wait for it.
  ST_FUNCTION void load_at_edge() const {
    const char* runs[count];
    bool is_loaded[count];
    ST_UNROLL
    for (int row = 0; row < count; ++row) {
      runs[row] = settled(edges.mapped_row(image, across(row), along(row)) +
                          static_cast<int64>(first.column) * element_bytes);
      is_loaded[row] = !edges.row_is_constant(across(row), along(row));
      rows[row].fill(border_bits);
    }
    if constexpr (realigns) {
      // Past the ends of a dense image's inner rows lie its own bytes, which may be read.
      const bool loads = span_is_inside(is_dense() && rows_are_inside(1) ? edges.extent.column : 0);
      if (loads) load_realigned(runs);
      gather(runs, is_loaded, [&](int word) { return !loads || !is_in_row(word, 1); });
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        if (!is_loaded[row]) rows[row].fill(border_bits);
      }
    } else {
      const auto fits = [&](int word) {
        return is_in_row(R::access_start(word), R::access_words(word));
      };
      load_aligned(
          runs, [&](int word) { return !is_single(word) && fits(word); },
          [&](int row) { return is_loaded[row]; });
      load_singles(runs, is_loaded);
      const auto is_missing = [&](int word) {
        return !is_single(word) && !fits(word) && !is_constant(word);
      };
      bool any_is_missing = false;
      for_each_access<R>([&](auto, int word) { any_is_missing |= is_missing(word); });
      if (any_is_missing) gather(runs, is_loaded, is_missing);
    }
  }

  /// An element that is loaded by itself goes straight through the border, and needs no repair.
  static ST_CONSTEXPR bool is_single(int word) { return R::per_word * R::access_words(word) == 1; }

  ST_FUNCTION void load_singles(const char* const* runs, const bool* is_loaded) const {
    ST_UNROLL
    for (int word = 0; word < R::word_count; ++word) {
      if (!is_single(word) || !wants(word)) continue;
      const int column = first.column + R::column_of(word);
      const int64 offset =
          static_cast<int64>(edges.mapped_column(column) - first.column) * element_bytes;
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        if (is_loaded[row] && !edges.column_is_constant(column))
          load_words<element_bytes>(rows[row].words + word, runs[row] + offset);
      }
    }
  }

  template <class WordTest, class RowTest>
  ST_FUNCTION void load_aligned(const char* const* runs, const WordTest& fits,
                                const RowTest& is_loaded) const {
    for_each_access<R>([&](auto bytes, int word) {
      if (!wants(word) || !fits(word)) return;
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        if (!is_loaded(row)) continue;
        load_words<decltype(bytes)::value>(rows[row].words + word,
                                           runs[row] + R::column_of(word) * element_bytes);
      }
    });
  }

  ST_FUNCTION void load_realigned(const char* const* runs) const {
    Word wide[count][span / R::word_bytes];
    int misalignment[count];
    ST_UNROLL
    for (int row = 0; row < count; ++row) {
      const auto start = reinterpret_cast<uint64>(runs[row] + R::column_of(0) * element_bytes);
      const auto* aligned = reinterpret_cast<const char*>(start - start % R::access);
      misalignment[row] = static_cast<int>(start % R::access);
      ST_UNROLL
      for (int byte = 0; byte < span; byte += R::access) {
        load_words<R::access>(wide[row] + byte / R::word_bytes, aligned + byte);
      }
    }
    ST_UNROLL
    for (int row = 0; row < count; ++row) {
      drop_bytes<R::access, element_bytes>(wide[row], misalignment[row]);
      ST_UNROLL
      for (int word = 0; word < R::word_count; ++word) rows[row].words[word] = wide[row][word];
    }
  }

  ST_FUNCTION int across(int row) const {
    return first.across + row % rows_a_slice * L::across_step;
  }
  ST_FUNCTION int along(int row) const { return first.along + row / rows_a_slice * L::along_step; }

  /// Whether the rows are in the image, with `margin` more above and below them in y.
  ST_FUNCTION bool rows_are_inside(int margin) const {
    const Position spare = on_axes<Stencil>(0, margin, 0);
    return first.across >= spare.across && across(count - 1) + spare.across < edges.extent.across &&
           first.along >= spare.along && along(count - 1) + spare.along < edges.extent.along;
  }

  /// Whether a row's accesses pass its ends by no more than `spare` columns.
  ST_FUNCTION bool span_is_inside(int spare) const {
    const int start = first.column + R::column_of(0);
    return start - slack / element_bytes >= -spare &&
           start + span / element_bytes - spare <= edges.extent.column;
  }

  ST_FUNCTION bool is_dense() const {
    return (Stencil::dimensions == 3 ? image.across_pitch : image.along_pitch) ==
           static_cast<int64>(edges.extent.column) * element_bytes;
  }

  ST_FUNCTION bool wants(int word) const {
    return word < R::left_words ? wants_left : word < R::left_words + R::own_words || wants_right;
  }

  ST_FUNCTION bool is_ever_read(int word) const {
    constexpr Reach reach = Stencil::footprint.column;
    constexpr int before = smaller(0, reach.first) * L::elements;
    constexpr int after = (larger(0, reach.last) + (L::is_strided ? 1 : 0)) * L::elements;
    return wants_far_columns || (first.column + R::column_of(word + 1) > before &&
                                 first.column + R::column_of(word) < edges.extent.column + after);
  }

  ST_FUNCTION bool is_in_row(int word, int words) const {
    return first.column + R::column_of(word) >= 0 &&
           first.column + R::column_of(word + words) <= edges.extent.column;
  }

  /// Of the whole access that holds `word`.
  ST_FUNCTION bool is_constant(int word) const {
    constexpr Sides sides = Stencil::inputs[input].borders.column;
    const int column = first.column + R::column_of(R::access_start(word));
    if constexpr (sides.low == Border::constant && sides.high == Border::constant)
      return !is_inside(column, edges.extent.column);
    if constexpr (sides.low == Border::constant) return column < 0;
    return sides.high == Border::constant && column >= edges.extent.column;
  }

  /// Builds the words that `is_missing` names, an element at a time, through the border. Only
  /// threads at an edge come here, so the loop within a word stays rolled to keep the code small.
  template <class Test>
  ST_FUNCTION void gather(const char* const* runs, const bool* is_loaded,
                          const Test& is_missing) const {
    ST_UNROLL
    for (int word = 0; word < R::word_count; ++word) {
      const int start = R::column_of(word);
      const int end = smaller(R::per_word, R::end_needed - start);
      if (start + R::per_word <= R::first_needed || end <= 0 || !wants(word) || !is_missing(word) ||
          !is_ever_read(word))
        continue;
      ST_UNROLL
      for (int row = 0; row < count; ++row) rows[row].words[word] = 0;
      ST_ROLLED
      for (int i = larger(0, R::first_needed - start); i < end; ++i) {
        const int column = first.column + start + i;
        const int64 offset =
            static_cast<int64>(edges.mapped_column(column) - first.column) * element_bytes;
        ST_UNROLL
        for (int row = 0; row < count; ++row) {
          Word element = border_bits;
          if (is_loaded[row] && !edges.column_is_constant(column))
            load_words<element_bytes>(&element, runs[row] + offset);
          rows[row].words[word] |= element << (8 * element_bytes * i);
        }
      }
    }
  }
};

}  // namespace stenciltune::kernel
