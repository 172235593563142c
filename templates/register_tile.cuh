// Each thread computes a tile of cells from a window in its registers. A streaming thread then
// moves on along y (z in 3D), and keeps the rows and partial results that the next tile shares.
#pragma once

#include "block_queue.cuh"
#include "feed.cuh"
#include "store.cuh"

namespace stenciltune::kernel {

/// One tile, whose windows `fill(window, at)` loads. It starts `warm_up` slices early, to build up
/// history and carries; the compiler drops whatever of those slices is not needed.
template <class Stencil, class Policy, class Whole, class Fill>
ST_FUNCTION void compute_one_tile(const Launch<Whole>& launch, Totals<Whole, 1>& totals,
                                  const Strip& strip, const Fill& fill) {
  Tile<Stencil, Policy, Stencil::warm_up + Policy::along> tile{};
  const Position at{strip.column, strip.across, strip.along.first - Stencil::warm_up};
  tile.windows.for_each([&](auto& window) { fill(window, at); });
  constexpr bool has_carries = sizeof(typename Stencil::Carry) > 1;
  tile.template compute<has_carries ? 0 : Stencil::warm_up>(launch, at);
  deliver_tile<Stencil::warm_up>(launch, totals, tile, at, strip);
}

template <class Stencil, class Policy>
ST_FUNCTION void stream_tiles(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals,
                              const Strip& strip) {
  Tile<Stencil, Policy, Policy::along> tile{};
  // A star with late halos has a long history in few windows, and nothing to carry.
  constexpr bool warms_up = Stencil::window_count == Stencil::input_count;
  Position at{strip.column, strip.across, strip.along.first - (warms_up ? Stencil::warm_up : 0)};
  typename Choose<Policy::shares_queue, BlockQueue<Stencil, Policy>, Feed<Stencil, Policy>>::Result
      feed{launch, strip.along.last + 1};
  feed.start(at);
  if constexpr (!warms_up)
    tile.windows.for_each([&](auto& window) { window.load_history(launch, at); });
  ST_ROLLED
  for (; at.along <= strip.along.last; at.along += Policy::along) {
    feed.fill(tile.windows, at);
    tile.compute(launch, at);
    deliver_tile<0>(launch, totals, tile, at, strip);
    tile.windows.for_each([](auto& window) { window.advance(); });
  }
}

template <class Stencil, class Policy>
ST_FUNCTION void register_tile(const Launch<Stencil>& launch, Totals<Stencil, 1>& totals) {
  ST_UNROLL
  for (int repeat = 0; repeat < Policy::repeats; ++repeat) {
    const Strip strip = strip_of_this_thread<Stencil, Policy>(launch.geometry, repeat);
    if (strip.is_idle) return;
    if constexpr (Policy::streams) {
      stream_tiles<Stencil, Policy>(launch, totals, strip);
    } else {
      compute_one_tile<Stencil, Policy>(
          launch, totals, strip, [&](auto& window, Position at) { window.load(launch, at); });
    }
  }
}

}  // namespace stenciltune::kernel
