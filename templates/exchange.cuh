// In 3D, the warps of a block lie side by side across the walk. Each gets its halo rows of an image
// that they have just computed through shared memory.
#pragma once

#include "shared_layout.cuh"
#include "window.cuh"

namespace stenciltune::kernel {

/// Completes the newest slices of a window, for the thread whose first row is `across`. The whole
/// block must call it. It returns the shared memory after the part that it has used.
template <class Policy, bool is_at_edge, class W>
ST_FUNCTION char* exchange_rows(W& window, char* memory, int across, int extent) {
  using R = typename W::R;
  constexpr int block_rows = Policy::block_across * Policy::across;
  constexpr int bytes =
      exchange_bytes({warp_size * R::run, block_rows, Policy::along}, R::E::bytes);
  constexpr Sides sides = W::info.borders.across;
  constexpr uint64 border_bits = W::info.border_bits;
  const int first = threadIdx.y * Policy::across;
  const auto address = [&](int row, int slice) {
    return memory + ((slice * block_rows + row) * warp_size + threadIdx.x) * R::run_bytes;
  };
  ST_UNROLL
  for (int i = 0; i < Policy::along * Policy::across; ++i) {
    const int row = i % Policy::across, slice = i / Policy::across;
    window.row(row, W::lead + slice).template store<Memory::shared>(address(first + row, slice));
  }
  __syncthreads();
  constexpr bool maps = is_at_edge && sides.low != Border::wrap;
  ST_UNROLL
  for (int i = 0; i < W::new_rows; ++i) {
    const int row = W::first_across + i % W::rows_a_slice;
    if (!maps && is_inside(row, Policy::across)) continue;
    const int shown = maps ? map_index<sides.low, sides.high>(across + row, extent) - across : row;
    // Past the block's ends it gets stale values, which is why blocks overlap.
    window.newest()[i].load_shared(
        address(map_index<Border::replicate>(first + shown, block_rows), i / W::rows_a_slice));
    if (maps && is_constant<sides.low, sides.high>(across + row, extent))
      window.newest()[i].fill(border_bits);
  }
  return memory + bytes;
}

}  // namespace stenciltune::kernel
