// Brings streaming threads the rows of each tile through one queue in shared memory for their whole
// block, so that the rows between its warps are copied once. Each thread copies the same pieces of
// every slice, and so resolves their borders only before the first.
#pragma once

#include "shared_layout.cuh"
#include "window.cuh"

namespace stenciltune::kernel {

/// One window's part of a queued tile.
template <class Stencil, class Policy, int input>
struct BlockRows {
  using W = Window<Stencil, Policy, input, Policy::along>;
  using R = typename W::R;
  static constexpr int element_bytes = R::E::bytes, per_access = R::access / element_bytes;
  static constexpr int warps = Policy::block_across, threads = warps * warp_size;
  static constexpr int width = warp_size * R::run;
  static constexpr TileLayout layout = tile_layout({width, warps* Policy::across, Policy::along},
                                                   W::info.reads, 0, element_bytes, R::access);
  static constexpr int bytes = layout.bytes, rows = layout.rows_a_slice, before = layout.before;
  static constexpr int row_bytes = layout.columns * element_bytes;
  /// Warps take turns at the rows. Halos go an element at a time, and a star has few rows of them.
  static constexpr int turns = round_up(rows, warps) / warps;
  static constexpr int left = -R::first_needed, halo = left + R::end_needed - R::run;
  static constexpr Reach halo_rows = W::info.halo_reads.across;
  static constexpr int halo_cells =
      halo * (warps * Policy::across + halo_rows.last - halo_rows.first);
  static constexpr int halo_turns = round_up(halo_cells, threads) / threads;
  template <int other>
  using Part = BlockRows<Stencil, Policy, other>;

  struct Piece {
    const char* from;  // In the image's first slice.
    int to;            // In a slice of the tile.
    bool is_constant;
  };
  Piece runs[turns];
  Piece halos[larger(1, halo_turns)];
  Position corner;  // Of the block's own columns, in its first row.
  int inside;       // How many of those columns are in the image.

  static ST_FUNCTION Edges<Stencil, input> edges(const Launch<Stencil>& launch) {
    return {launch.geometry.extent};
  }

  /// `column` and `row` count from the corner.
  ST_FUNCTION Piece piece_at(const Launch<Stencil>& launch, int column, int row) const {
    const auto borders = edges(launch);
    const int x = corner.column + column, across = corner.across + row;
    return {settled(borders.mapped_row(launch.input(W::source), across, 0) +
                    static_cast<int64>(borders.mapped_column(x)) * element_bytes),
            row * row_bytes + (before + column) * element_bytes,
            borders.column_is_constant(x) || borders.row_is_constant(across, 0)};
  }

  /// `at` is this thread's first cell.
  ST_FUNCTION void aim(const Launch<Stencil>& launch, Position at) {
    const int lane = threadIdx.x, warp = threadIdx.y;
    corner = {at.column - lane * R::run, at.across - warp * Policy::across + W::first_across, 0};
    inside = warp_uniform(minimum(width, launch.geometry.extent.column - corner.column));
    ST_UNROLL
    for (int i = 0; i < turns; ++i) runs[i] = piece_at(launch, lane * per_access, i * warps + warp);
    if constexpr (halo > 0) {
      ST_UNROLL
      for (int i = 0; i < halo_turns; ++i) {
        const int cell = i * threads + warp * warp_size + lane, column = cell % halo - left;
        halos[i] = piece_at(launch, column < 0 ? column : inside + column,
                            cell / halo + halo_rows.first - W::first_across);
        // Or else the assembler works it out again for every slice.
        halos[i].to = from_lane(static_cast<uint32>(halos[i].to), 0);
      }
    }
  }

  template <int count>
  static ST_FUNCTION void copy(char* to, const char* from, bool is_constant) {
    if (is_constant) {
      Row<W::info.type, count, 0, 0, R::access> border;
      border.fill(W::info.border_bits);
      border.template store<Memory::shared>(to);
    } else {
      copy_to_shared<count * element_bytes>(to, from);
    }
  }

  ST_FUNCTION void fill_slice(char* slice, const Launch<Stencil>& launch, int along) const {
    const int lane = threadIdx.x, warp = threadIdx.y, thread = warp * warp_size + lane;
    const Image& image = launch.input(W::source);
    const int64 offset = edges(launch).mapped_row(image, 0, along) - image.data;
    const bool is_constant = edges(launch).row_is_constant(0, along);
    const auto copy_element = [&](const Piece& piece) {
      copy<1>(slice + piece.to, piece.from + offset, is_constant || piece.is_constant);
    };
    ST_UNROLL
    for (int first = 0; first < width; first += warp_size * per_access) {
      if (first + (lane + 1) * per_access > inside) break;
      ST_UNROLL
      for (int i = 0; i < turns; ++i) {
        if ((i + 1) * warps > rows && i * warps + warp >= rows) break;
        copy<per_access>(slice + runs[0].to + i * warps * row_bytes + first * element_bytes,
                         runs[i].from + offset + first * element_bytes,
                         is_constant || runs[i].is_constant);
      }
    }
    ST_UNROLL
    for (int i = 0; i < halo_turns; ++i) {
      if ((i + 1) * threads <= halo_cells || i * threads + thread < halo_cells)
        copy_element(halos[i]);
    }
    const int ragged = inside & (per_access - 1);  // The end of a row that is no whole access.
    if (ragged == 0) return;
    ST_ROLLED
    for (int row = pinned(thread); row < rows; row += threads) {
      ST_ROLLED
      for (int i = inside - ragged; i < inside; ++i) copy_element(piece_at(launch, i, row));
    }
  }

  ST_FUNCTION void fill(char* tile, const Launch<Stencil>& launch, int along) const {
    ST_UNROLL
    for (int i = 0; i < Policy::along; ++i) {
      fill_slice(tile + total_bytes<Part, input>() + i * rows * row_bytes, launch,
                 along + W::lead + i);
    }
  }

  static ST_FUNCTION void read(char* tile, W& window) {
    char* own = tile + total_bytes<Part, input>() + threadIdx.y * Policy::across * row_bytes +
                (before + threadIdx.x * R::run) * element_bytes;
    for_each_access<R>([&](auto access, int word) {
      ST_UNROLL
      for (int i = 0; i < W::new_rows; ++i) {
        const int row = i / W::rows_a_slice * rows + i % W::rows_a_slice;
        load_words<decltype(access)::value, Memory::shared>(
            window.newest()[i].words + word,
            own + row * row_bytes + R::column_of(word) * element_bytes);
      }
    });
  }
};

/// It serves as a `Feed` does.
template <class Stencil, class Policy>
struct BlockQueue {
  static constexpr int depth = Policy::queued_tiles, count = Stencil::window_count;
  template <int input>
  using Part = BlockRows<Stencil, Policy, input>;

  const Launch<Stencil>& launch;
  int end_along;  // No tile starts here or after.
  int due = 0;    // The place in the queue of the tile that is next.
  PerImage<Part, count> parts = {};

  static ST_FUNCTION char* tile(int place) {
    return shared_memory() + place * total_bytes<Part, count>();
  }

  ST_FUNCTION void queue(int place, int along) {
    if (along < end_along) {
      for_each_index<count>([&](auto input) {
        parts.template at<decltype(input)::value>().fill(tile(place), launch, along);
      });
    }
    end_batch_of_copies();
  }

  /// Nothing is copied for the cells past the image's end, and their sums must not overflow.
  static ST_FUNCTION void clear() {
    const uint32 zeros[4] = {};
    ST_ROLLED
    for (char* to = tile(0) + 16 * (threadIdx.y * warp_size + threadIdx.x); to < tile(depth + 1);
         to += 16 * Part<0>::threads) {
      store_words<16, Memory::shared>(to, zeros);
    }
    __syncthreads();
  }

  ST_FUNCTION void start(Position at) {
    for_each_index<count>(
        [&](auto input) { parts.template at<decltype(input)::value>().aim(launch, at); });
    if (parts.template at<0>().inside < Part<0>::width) clear();
    ST_ROLLED
    for (int i = 0; i < depth; ++i) queue(i, at.along + i * Policy::along);
  }

  ST_FUNCTION void fill(Windows<Stencil, Policy, Policy::along>& windows, Position at) {
    await_copies_but<depth - 1>();
    __syncthreads();  // The tile that is due is there, and all have read the one before it.
    queue(due == 0 ? depth : due - 1, at.along + depth * Policy::along);
    for_each_index<count>([&](auto index) {
      constexpr int input = decltype(index)::value;
      Part<input>::read(tile(due), windows.template at<input>());
    });
    due = due == depth ? 0 : due + 1;
  }
};

}  // namespace stenciltune::kernel
