// In 3D, the warps of a block lie side by side across the walk. Each gets the rows beside its own,
// of an image that they have just computed, through shared memory. That has two halves, which tiles
// use in turn, so that no warp has to wait before it writes.
#pragma once

#include "shared_layout.cuh"
#include "window.cuh"

namespace stenciltune::kernel {

/// The rows of a window that other warps read.
template <class Policy, class W>
struct Rim {
  using R = typename W::R;
  static constexpr int first = W::info.reads.across.first, last = W::info.reads.across.last;
  static constexpr int rows = rim_rows(Policy::across, {first, last});
  static constexpr int bytes =
      exchange_bytes({warp_size * R::run, Policy::block_across* rows, Policy::along}, R::E::bytes);
  /// The first of the slices whose rows beside are read for the first time in a tile.
  static constexpr int due = W::info.side_slices.last;
  /// A star has those a tile before it reads them, and so needs no barrier of its own.
  static constexpr bool is_ahead = W::lead - due >= Policy::along;

  static ST_FUNCTION char* address(char* memory, int warp, int row, int slice) {
    const int place = row < last ? row : row - (Policy::across - rows);
    const int line = (warp * Policy::along + slice) * rows + place;
    return memory + (line * warp_size + threadIdx.x) * R::run_bytes;
  }

  static ST_FUNCTION void publish(W& window, char* memory) {
    ST_UNROLL
    for (int i = 0; i < Policy::along * Policy::across; ++i) {
      const int row = i % Policy::across, slice = i / Policy::across;
      if (row >= last && row < Policy::across + first) continue;
      window.row(row, due + (is_ahead ? Policy::along : 0) + slice)
          .template store<Memory::shared>(address(memory, threadIdx.y, row, slice));
    }
  }

  static ST_FUNCTION void fetch(W& window, char* memory) {
    ST_UNROLL
    for (int i = 0; i < W::new_rows; ++i) {
      const int row = first + i % W::rows_a_slice, slice = i / W::rows_a_slice;
      if (is_inside(row, Policy::across)) continue;
      const int warps = pixel_of<Policy::across>(row);
      // Past the block's ends it gets stale values, which is why blocks overlap.
      const int warp = map_index<Border::replicate>(threadIdx.y + warps, Policy::block_across);
      window.row(row, due + slice)
          .template load<Memory::shared>(
              address(memory, warp, row - warps * Policy::across, slice));
    }
  }
};

/// That of one tile. The whole block must `offer` the same windows, and `take` them in that order.
template <class Policy>
struct Exchange {
  char* own_half;
  char* earlier_half;
  int offered = 0, taken = 0;  // In bytes.
  bool take_must_wait = false, next_tile_must_wait = false;

  template <class W>
  static constexpr bool serves = Policy::exchanges&& W::rows_a_slice > Policy::across;

  template <class W>
  ST_FUNCTION void offer(W& window) {
    if constexpr (serves<W>) {
      using Rows = Rim<Policy, W>;
      if (Rows::is_ahead) Rows::fetch(window, earlier_half + offered);
      Rows::publish(window, own_half + offered);
      offered += Rows::bytes;
      next_tile_must_wait = next_tile_must_wait || Rows::is_ahead;
      take_must_wait = take_must_wait || !Rows::is_ahead;
    }
  }

  template <class W>
  ST_FUNCTION void take(W& window) {
    if constexpr (serves<W>) {
      using Rows = Rim<Policy, W>;
      if (take_must_wait) __syncthreads();
      take_must_wait = false;
      if (!Rows::is_ahead) Rows::fetch(window, own_half + taken);
      taken += Rows::bytes;
    }
  }
};

}  // namespace stenciltune::kernel
