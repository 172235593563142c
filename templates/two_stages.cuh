// A tall separable filter in two stages. A block computes the values of single rows once, into
// shared memory, and then each thread combines them down its columns.
//
// `Rows` and `Columns` are stencils of their own: the first's outputs are the second's inputs.
#pragma once

#include "shared_tile.cuh"

namespace stenciltune::kernel {

/// Fills shared memory for the thread's columns, whose first cell in the block is `top`.
template <class Stencil, class Rows, class Columns, class Policy>
ST_FUNCTION void compute_rows(const Launch<Stencil>& launch, Position top) {
  constexpr int group = 2;  // Rows whose loads are in flight together.
  using Shared = SharedTile<Columns, Policy, 0>;
  ST_ROLLED
  for (int row = threadIdx.y * group; row < Shared::slices; row += Policy::block_along * group) {
    const Position at{top.column, top.across, top.along - Columns::warm_up + Shared::W::lead + row};
    Tile<Rows, Policy, group> tile{};
    tile.windows.for_each([&](auto& window) { window.load(launch, at); });
    tile.compute(launch, at);
    for_each_index<Rows::output_count>([&](auto index) {
      constexpr int value = decltype(index)::value;
      ST_UNROLL
      for (int i = 0; i < group; ++i) {
        if (row + i == Shared::slices) break;
        tile.cells.results.template at<value>().rows[i][0].template store<Memory::shared>(
            SharedTile<Columns, Policy, value>::address(threadIdx.x * Policy::run, 0, row + i));
      }
    });
  }
}

template <class Stencil, class Rows, class Columns, class Policy>
ST_FUNCTION void two_stages(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals) {
  const Strip strip = strip_of_this_thread<Stencil, Policy>(launch.geometry);
  const Position in_block{static_cast<int>(threadIdx.x) * Policy::run, 0,
                          static_cast<int>(threadIdx.y) * Policy::along};
  if (strip.column < launch.geometry.extent.column) {
    compute_rows<Stencil, Rows, Columns, Policy>(
        launch, {strip.column, strip.across, strip.along.first - in_block.along});
  }
  __syncthreads();
  if (strip.is_idle) return;
  compute_one_tile<Columns, Policy>(launch, totals, strip,
                                    [&](auto& window, Position) { read_shared(window, in_block); });
}

}  // namespace stenciltune::kernel
