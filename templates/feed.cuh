// Brings a streaming thread the rows of each tile. It loads them when they are due, or else its
// warp has queued them in shared memory `Policy::queued_tiles` tiles before, so that it never
// waits.
#pragma once

#include "shared_layout.cuh"
#include "window.cuh"

namespace stenciltune::kernel {

/// One window's part of a queued tile, with its borders resolved.
template <class Stencil, class Policy, int input>
struct QueuedRows {
  using W = Window<Stencil, Policy, input, Policy::along>;
  using R = typename W::R;
  static constexpr int element_bytes = R::E::bytes, per_access = R::access / element_bytes;
  static constexpr TileLayout layout =
      queue_layout({R::run, Policy::across, Policy::along}, W::info.reads, Policy::fuses,
                   element_bytes, R::access);
  static constexpr int before = layout.before, columns = layout.columns;
  static constexpr int bytes = layout.bytes, row_bytes = columns * element_bytes;
  static constexpr bool has_column_margin = Stencil::borders.column.low == Border::interior;
  /// Cells that are never stored are computed too, and a sum of stale integers could overflow.
  static constexpr bool may_leave_gaps = is_real<decltype(R::E::decode(0))>;
  template <int other>
  using Part = QueuedRows<Stencil, Policy, other>;

  static ST_FUNCTION char* address(char* tile, int row, int column) {
    constexpr int start = total_bytes<Part, input>();
    return tile + start + (row * columns + column) * element_bytes;
  }

  /// Starts to copy a `Piece` of each row. To wait for it would hold up every warp at a barrier.
  template <class Piece, class Loader>
  static ST_FUNCTION void copy_through_borders(const Loader& loader, char* to, int column) {
    const auto& edges = loader.edges;
    const int64 offset = static_cast<int64>(edges.mapped_column(column)) * element_bytes;
    Piece border;
    border.fill(Loader::border_bits);
    ST_UNROLL
    for (int row = 0; row < W::new_rows; ++row) {
      const int across = loader.across(row), along = loader.along(row);
      if (edges.column_is_constant(column) || edges.row_is_constant(across, along)) {
        border.template store<Memory::shared>(to + row * row_bytes);
      } else {
        copy_to_shared<Piece::access>(to + row * row_bytes,
                                      edges.mapped_row(loader.image, across, along) + offset);
      }
    }
  }

  /// `at` is this lane's first cell.
  static ST_FUNCTION void fill(char* tile, const Launch<Stencil>& launch, Position at, int lane) {
    using Chunk = Row<W::info.type, per_access, 0, 0, R::access>;
    const Image& image = launch.input(W::source);
    const Position corner = W::L::first_of(
        {at.column - lane * Policy::run, at.across + W::first_across, at.along + W::lead});
    ST_UNROLL
    for (int first = 0; first < columns; first += warp_size * per_access) {
      const int column = first + lane * per_access;
      if (first + warp_size * per_access > columns && column >= columns) break;
      Chunk chunks[W::new_rows];
      RowLoader<Stencil, input, Chunk, W::rows_a_slice, Policy::along> loader{
          chunks,
          image,
          {W::L::extent(launch.geometry, image)},
          {corner.column - before + column, corner.across, corner.along},
          true,
          true,
          W::wants_far_columns};
      char* to = address(tile, 0, column);
      if (loader.rows_are_inside(0) && loader.span_is_inside(0)) {
        const char* runs[W::new_rows];
        loader.find_runs(runs);
        ST_UNROLL
        for (int row = 0; row < W::new_rows; ++row)
          copy_to_shared<R::access>(to + row * row_bytes, runs[row]);
        continue;
      }
      loader.first.column = pinned(loader.first.column);
      if (loader.span_is_inside(0)) {
        copy_through_borders<Chunk>(loader, to, loader.first.column);
      } else if (may_leave_gaps && has_column_margin &&
                 !is_inside(loader.first.column, loader.edges.extent.column)) {
        continue;  // No computed cell depends on it.
      } else if constexpr (element_bytes >= 4) {
        ST_ROLLED
        for (int i = 0; i < per_access; ++i) {
          if (may_leave_gaps && !loader.is_ever_read(i)) continue;
          copy_through_borders<Row<W::info.type, 1, 0, 0, element_bytes>>(
              loader, to + i * element_bytes, loader.first.column + i);
        }
      } else {
        loader.load_at_edge();
        ST_UNROLL
        for (int row = 0; row < W::new_rows; ++row)
          chunks[row].template store<Memory::shared>(to + row * row_bytes);
      }
    }
  }

  static ST_FUNCTION void read(char* tile, W& window, int lane) {
    for_each_access<R>([&](auto width, int word) {
      const bool is_halo = word < R::left_words || word >= R::left_words + R::own_words;
      if (Policy::fuses && is_halo) return;
      ST_UNROLL
      for (int row = 0; row < W::new_rows; ++row) {
        load_words<decltype(width)::value, Memory::shared>(
            window.newest()[row].words + word,
            address(tile, row, before + lane * R::run + R::column_of(word)));
      }
    });
  }
};

template <class Stencil, class Policy>
struct Feed {
  static constexpr int depth = Policy::queued_tiles;
  static constexpr int loaded = Policy::fuses ? Stencil::input_count : Stencil::window_count;
  template <int input>
  using Part = QueuedRows<Stencil, Policy, input>;
  static constexpr int tile_bytes = total_bytes<Part, loaded>();

  const Launch<Stencil>& launch;
  int end_along;  // No tile starts here or after.
  int due = 0;    // The place in the queue of the tile that is next.

  static ST_FUNCTION int lane() { return threadIdx.x % warp_size; }

  static ST_FUNCTION char* tile(int place) {
    const int warp = static_cast<uint32>(thread_in_block()) / warp_size;
    return shared_memory() + Policy::exchange_bytes + (warp * (depth + 1) + place) * tile_bytes;
  }

  ST_FUNCTION void queue(int place, Position at) const {
    if (at.along < end_along) {
      for_each_index<loaded>(
          [&](auto input) { Part<decltype(input)::value>::fill(tile(place), launch, at, lane()); });
    }
    end_batch_of_copies();
  }

  /// Before the first tile, which is at `at`.
  ST_FUNCTION void start(Position at) const {
    if constexpr (depth > 0) {
      ST_ROLLED
      for (int i = 0; i < depth; ++i)
        queue(i, {at.column, at.across, at.along + i * Policy::along});
    }
  }

  ST_FUNCTION void fill(Windows<Stencil, Policy, Policy::along>& windows, Position at) {
    if constexpr (depth == 0) {
      windows.template for_each<loaded>([&](auto& window) {
        if constexpr (Policy::prefetch > 0) window.prefetch(launch, at, end_along);
        window.load(launch, at);
      });
    } else {
      sync_warp();  // All lanes have read the place that is filled again now.
      queue(due == 0 ? depth : due - 1, {at.column, at.across, at.along + depth * Policy::along});
      await_copies_but<depth>();
      sync_warp();
      for_each_index<loaded>([&](auto index) {
        constexpr int input = decltype(index)::value;
        Part<input>::read(tile(due), windows.template at<input>(), lane());
      });
      due = due == depth ? 0 : due + 1;
    }
  }
};

}  // namespace stenciltune::kernel
