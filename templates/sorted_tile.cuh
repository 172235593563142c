// A rank of a wide window, from a tile of one channel that its block has sorted. A thread walks
// down a column. It counts its window's cells that come before a pivot in that order, from the
// window's edges alone, and moves the pivot along the order until the count is the rank.
//
// A tile's rows are those of y, each with all of the window's planes. A cell's spot is its row,
// followed by `column_bits` of its column.
#pragma once

#include "block_sort.cuh"
#include "wide_folds.cuh"
#include "wide_results.cuh"

namespace stenciltune::kernel {

template <class Stencil, class Term, class Wide, class Policy>
struct SortedTile {
  using Value = typename Wide::Value;
  using K = Keys<Wide>;
  using Entry = typename Choose<(Wide::key_bits > 16), uint64, uint32>::Result;
  static constexpr int threads = Policy::block_columns * Policy::block_rows;
  using Sort = BlockSort<Entry, Policy::sorted_bits, threads>;
  static constexpr int pitch = Policy::pitch, cells = pitch * Policy::rows;
  static constexpr int planes = Policy::planes, column_bits = Policy::column_bits;
  /// It marks a NaN's spot, which no window then holds, and stands for its place in the order.
  static constexpr uint32 nan_mark = is_real<Value> ? 0x8000 : 0;

  const Launch<Stencil>& launch;
  Position corner;  ///< The first cell that the block computes.

  // Once sorted, the entries give way to 16 bits each of these two.
  static ST_FUNCTION char* spot_at(int place) { return shared_memory() + 2 * place; }
  static ST_FUNCTION char* place_of(int cell) { return spot_at(Sort::count + cell); }
  /// Whether the window has that cell of its box.
  static ST_FUNCTION char* mask_at(int row, int column) {
    return shared_memory() + Sort::count * sizeof(Entry) + row * Policy::width + column;
  }

  static ST_FUNCTION int column_of(uint32 spot) { return spot & ((1 << column_bits) - 1); }
  static ST_FUNCTION int row_of(CellRun run) {
    return (run.y - Policy::low_y) * planes + run.z - Policy::low_z;
  }

  ST_FUNCTION Value term_at(uint32 spot) const {
    const uint32 row = spot >> column_bits;
    const auto offset = on_axes<Stencil>((column_of(spot) + Policy::low_x) * Stencil::channels,
                                         static_cast<int>(row / planes) + Policy::low_y,
                                         static_cast<int>(row % planes) + Policy::low_z);
    return Terms<Stencil, Term, Value>{launch}.template at<true>(moved(corner, offset));
  }

  ST_FUNCTION void load(int thread) const {
    ST_UNROLL_SOME
    for (uint32 cell = thread; cell < Sort::count; cell += threads) {
      const uint32 own = smaller(static_cast<int>(cell), cells - 1);
      const uint32 spot = own / pitch << column_bits | own % pitch;
      const Value term = term_at(spot);
      const Entry entry = Entry{K::of(term)} << 16 | spot | (K::is_nan(term) ? nan_mark : 0);
      Sort::put(cell, cell < cells ? entry : ~Entry{0});
    }
  }

  static ST_FUNCTION void keep_order(int thread) {
    // Each round writes only over entries that it, or one before it, has read.
    ST_ROLLED
    for (int place = thread; place < thread + Sort::count; place += threads) {
      const Entry entry = Sort::at(smaller(place, Sort::count - 1));
      __syncthreads();
      if (place < Sort::count) set_shared<2>(spot_at(place), static_cast<uint32>(entry));
    }
    __syncthreads();
    for (int place = thread; place < cells; place += threads) {
      const uint32 marked = get_shared<2>(spot_at(place)), spot = marked & ~nan_mark;
      set_shared<2>(place_of((spot >> column_bits) * pitch + column_of(spot)),
                    marked == spot ? place : nan_mark);
    }
    __syncthreads();
  }

  /// The sort's barriers come between this and any use.
  static ST_FUNCTION void draw_mask(int thread) {
    for (int i = thread; i < Policy::width * Policy::height * planes; i += threads)
      set_shared<1>(mask_at(0, i), 0);
    __syncthreads();
    for (int index = thread; index < Wide::Runs::count; index += threads) {
      const CellRun run = Wide::Runs::at(index);
      ST_ROLLED
      for (int i = 0; i < run.length; ++i)
        set_shared<1>(mask_at(row_of(run), run.x - Policy::low_x + i), 1);
    }
  }

  /// A thread's window. The pivot is a multiple of 8, so that one load gives the spots after it.
  struct Search {
    int column, row;  ///< Of its box's corner, in the tile.
    int pivot = static_cast<int>(int64{cells} * Wide::rank / Wide::cell_count / 8 * 8);
    int below = 0, nans = 0;

    template <class Runs>
    ST_FUNCTION void count(int change) {
      ST_ROLLED
      for (int index = 0; index < Runs::count; ++index) {
        const CellRun run = Runs::at(index);
        const char* first = place_of((row + row_of(run)) * pitch + column + run.x - Policy::low_x);
        ST_UNROLL_SOME
        for (int i = 0; i < run.length; ++i) {
          const int place = static_cast<int>(get_shared<2>(first + 2 * i));
          below += place < pivot ? change : 0;
          nans += is_real<Value> && place == nan_mark ? change : 0;
        }
      }
    }

    ST_FUNCTION bool holds(uint32 spot) const {
      const uint32 within = spot - (row << column_bits | column);
      const bool is_in_box = column_of(within) < Policy::width &&
                             within < uint32{Policy::height * planes} << column_bits;
      if constexpr (Policy::is_box) return is_in_box;
      return is_in_box && get_shared<1>(mask_at(within >> column_bits, column_of(within))) != 0;
    }

    /// Visits the spots after the pivot, each with whether the window holds it.
    template <class Visit>
    ST_FUNCTION void each_of_eight(const Visit& visit) const {
      uint32 words[4];
      load_words<16, Memory::shared>(words, spot_at(pivot));
      ST_UNROLL
      for (int i = 0; i < 8; ++i) {
        const uint32 spot = words[i / 2] >> i % 2 * 16 & 0xffff;
        visit(spot, holds(spot) ? 1 : 0);
      }
    }

    ST_FUNCTION uint32 spot_of_rank() {
      // One loop for both ways, so that a warp takes as long as its furthest lane alone.
      ST_ROLLED
      for (int held = 0;; held = 0) {
        const bool goes_back = below > Wide::rank;
        pivot -= goes_back ? 8 : 0;
        each_of_eight([&](uint32, int is_held) { held += is_held; });
        below -= goes_back ? held : 0;
        if (below > Wide::rank) continue;
        if (below + held > Wide::rank) break;
        below += held;
        pivot += 8;
      }
      uint32 found = 0;
      int before = below;
      each_of_eight([&](uint32 spot, int is_held) {
        if (before <= Wide::rank) found = spot;
        before += is_held;
      });
      return found;
    }
  };
};

template <class Stencil, class Term, class Wide, class Policy>
ST_FUNCTION void sorted_tile(const Launch<Stencil>& launch) {
  using Tile = SortedTile<Stencil, Term, Wide, Policy>;
  constexpr int channels = Stencil::channels, strip = Policy::strip;
  const Geometry& geometry = launch.geometry;
  const int first_column =
      blockIdx.x / channels * Policy::block_columns * channels + blockIdx.x % channels;
  if (first_column >= geometry.extent.column) return;
  const int first_row = block_y(geometry) * Policy::block_rows * strip;
  const Tile tile{launch, on_axes<Stencil>(first_column, first_row, block_z(geometry))};
  const int x = threadIdx.x, top = threadIdx.y * strip;
  const int thread = threadIdx.y * Policy::block_columns + x;
  if constexpr (!Policy::is_box) Tile::draw_mask(thread);
  tile.load(thread);
  Tile::Sort::sort(thread);
  Tile::keep_order(thread);

  typename Tile::Search search{x, top * Policy::planes};
  ST_ROLLED
  for (int y = top; y < top + strip; ++y, search.row += Policy::planes) {
    const Position at = moved(tile.corner, on_axes<Stencil>(x * channels, y, 0));
    if (!is_before(at, geometry.extent)) return;
    if (y == top) {
      search.template count<typename Wide::Runs>(1);
    } else {
      search.template count<typename Policy::Leaving>(-1);
      search.template count<typename Policy::Entering>(1);
    }
    finish_cell(launch, at, search.nans > 0 ? Tile::K::nan() : tile.term_at(search.spot_of_rank()));
  }
}

}  // namespace stenciltune::kernel
