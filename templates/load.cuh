// Loads rows from global memory: wide accesses inside the image, then a repair of what lies past
// its edges. All loads come first, so that they are in flight together.
#pragma once

#include "row.cuh"

namespace stenciltune::kernel {

/// `count` rows of one input that start at the same column.
template <class Stencil, int input, class R, int count>
struct RowLoader {
  using Word = typename R::Word;
  static constexpr int element_bytes = R::E::bytes;
  static constexpr uint64 border_bits = Stencil::inputs[input].border_bits;

  R* rows;
  Edges<Stencil> edges;
  int column;
  bool wants_left, wants_right;  // Halos that a shuffle supplies are not loaded.
  const char* starts[count];
  bool is_constant[count];

  ST_FUNCTION void aim(int row, const Image& image, int across, int along) {
    starts[row] = edges.mapped_row(image, across, along);
    is_constant[row] = edges.row_is_constant(across, along);
  }

  /// For rows that start on a multiple of the access width.
  ST_FUNCTION void load_aligned() {
    for_each_access<R>([&](auto bytes, int word) {
      if (!wants(word) || !is_in_row(word, R::access_words(word))) return;
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        load_words<decltype(bytes)::value>(rows[row].words + word, address(row, word));
      }
    });
    if (!is_in_row(0, R::word_count)) {
      gather([&](int word) { return !is_in_row(R::access_start(word), R::access_words(word)); });
    }
    fill_constant_rows();
  }

  /// For rows that start anywhere: loads the aligned accesses around each, and shifts. They may
  /// pass the row's ends only if `rows_adjoin`, where the bytes beyond are the image's own.
  ST_FUNCTION void load_realigned(bool rows_adjoin) {
    constexpr int slack = R::access - element_bytes;
    constexpr int span = round_up(R::word_count * R::word_bytes + slack, R::access);
    const int first = column + R::column_of(0);
    const int spare = rows_adjoin ? edges.extent.column : 0;
    const bool loads = first - slack / element_bytes >= -spare &&
                       first + span / element_bytes - spare <= edges.extent.column;
    if (loads) {
      Word wide[count][span / R::word_bytes];
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        const char* aligned = address(row, 0) - misalignment(row);
        ST_UNROLL
        for (int byte = 0; byte < span; byte += R::access) {
          load_words<R::access>(wide[row] + byte / R::word_bytes, aligned + byte);
        }
      }
      ST_UNROLL
      for (int row = 0; row < count; ++row) {
        drop_bytes<R::access, element_bytes>(wide[row], misalignment(row));
        ST_UNROLL
        for (int word = 0; word < R::word_count; ++word) rows[row].words[word] = wide[row][word];
      }
    }
    if (!loads || !is_in_row(0, R::word_count)) {
      gather([&](int word) { return !loads || !is_in_row(word, 1); });
    }
    fill_constant_rows();
  }

  ST_FUNCTION const char* address(int row, int word) const {
    return starts[row] + (static_cast<int64>(column) + R::column_of(word)) * element_bytes;
  }

  ST_FUNCTION int misalignment(int row) const {
    return static_cast<int>(reinterpret_cast<uint64>(address(row, 0)) % R::access);
  }

  ST_FUNCTION bool wants(int word) const {
    return word < R::left_words ? wants_left : word < R::left_words + R::own_words || wants_right;
  }

  ST_FUNCTION bool is_in_row(int word, int words) const {
    return column + R::column_of(word) >= 0 &&
           column + R::column_of(word + words) <= edges.extent.column;
  }

  /// Builds the words that `is_missing` names, an element at a time, through the border. Only
  /// threads at an edge come here, so the loop within a word stays rolled to keep the code small.
  template <class Test>
  ST_FUNCTION void gather(const Test& is_missing) {
    ST_UNROLL
    for (int word = 0; word < R::word_count; ++word) {
      if (!wants(word) || !is_missing(word)) continue;
      ST_UNROLL
      for (int row = 0; row < count; ++row) rows[row].words[word] = 0;
      const int first = R::column_of(word);
      const int end = smaller(R::per_word, R::end_needed - first);
      ST_ROLLED
      for (int i = larger(0, R::first_needed - first); i < end; ++i) {
        const int64 offset =
            static_cast<int64>(edges.mapped_column(column + first + i)) * element_bytes;
        ST_UNROLL
        for (int row = 0; row < count; ++row) {
          Word element;
          load_words<element_bytes>(&element, starts[row] + offset);
          if (edges.column_is_constant(column + first + i)) element = border_bits;
          rows[row].words[word] |= element << (8 * element_bytes * i);
        }
      }
    }
  }

  ST_FUNCTION void fill_constant_rows() {
    ST_UNROLL
    for (int row = 0; row < count; ++row) {
      if (!is_constant[row]) continue;
      ST_UNROLL
      for (int word = 0; word < R::word_count; ++word)
        rows[row].words[word] = R::repeated(border_bits);
    }
  }
};

}  // namespace stenciltune::kernel
