// The cells that one thread owns: a run of columns, from one slice to another along its walk.
#pragma once

#include "places.cuh"

namespace stenciltune::kernel {

struct Strip {
  int column, across;
  Reach along;
  Reach rows;     // Those of its tile that it owns across the walk.
  bool is_owner;  // False in a lane that only computes for its neighbours.
  bool is_idle;   // With `Policy::whole_warps`, the same for a whole warp.
};

/// A part of an axis that overlaps the next. It computes `length` cells, but those `before` and
/// `after` the rest go stale, unless they lie at an edge of the image and it `keeps_edges`.
template <int length, int before, int after, bool keeps_edges>
struct Overlap {
  static constexpr int stride = length - before - after;
  int index, extent;

  ST_FUNCTION int first() const { return index * stride - (keeps_edges ? 0 : before); }
  /// Counted from `first`.
  ST_FUNCTION Reach owned() const {
    return {keeps_edges && index == 0 ? 0 : before,
            length - 1 - (keeps_edges && first() + length >= extent ? 0 : after)};
  }
};

/// Where lanes need their neighbours' results, warps overlap by `Policy::lanes_before` and
/// `Policy::lanes_after`. Where warps need them across, blocks overlap likewise by rows.
template <class Stencil, class Policy>
ST_FUNCTION Strip strip_of_this_thread(const Geometry& geometry, int repeat = 0) {
  Position thread = thread_in_grid<Stencil>(geometry);
  if constexpr (Policy::whole_warps) {
    thread.across = warp_uniform(thread.across);
    thread.along = warp_uniform(thread.along);
  }
  const int length = Policy::streams ? geometry.strip_length : Policy::along;
  const int first = thread.along * length;
  Strip strip{strided_column<Policy>(repeat),
              thread.across * Policy::across,
              {first, minimum(first + length, geometry.extent.along) - 1},
              {0, Policy::across - 1},
              true,
              false};
  int first_column = strip.column;
  if constexpr (Policy::shuffles || Policy::realigns || Policy::queued_tiles > 0) {
    const Overlap<warp_size * Policy::run, Policy::lanes_before * Policy::run,
                  Policy::lanes_after * Policy::run, Policy::keeps_edge_lanes>
        warp{static_cast<int>(static_cast<uint32>(thread.column) / warp_size),
             geometry.extent.column};
    const int offset = threadIdx.x % warp_size * Policy::run;
    strip.column = warp.first() + offset;
    strip.is_owner = offset >= warp.owned().first && offset <= warp.owned().last;
    // Realigned stores lag by up to a run.
    first_column = warp.index * warp.stride - (Policy::realigns ? Policy::run : 0);
  } else if (Policy::whole_warps && strip.column >= geometry.extent.column) {
    // A lane past the image stays with its warp, and repeats the first lane's work.
    strip.column = first_column -= threadIdx.x % warp_size * Policy::run;
    strip.is_owner = false;
  }
  if constexpr (Policy::whole_warps) first_column = warp_uniform(first_column);
  int first_across = strip.across;
  if constexpr (Policy::shares_queue)
    first_across -= thread.across % Policy::block_across * Policy::across;
  if constexpr (Policy::exchanges) {
    const Overlap<Policy::block_across * Policy::across, Policy::rows_before, Policy::rows_after,
                  Policy::keeps_edge_rows>
        block{thread.across / Policy::block_across, geometry.extent.across};
    const int offset = thread.across % Policy::block_across * Policy::across;
    first_across = block.first();
    strip.across = first_across + offset;
    strip.rows = {block.owned().first - offset, block.owned().last - offset};
  }
  strip.is_idle = first_column >= geometry.extent.column ||
                  first_across >= geometry.extent.across || first >= geometry.extent.along;
  return strip;
}

}  // namespace stenciltune::kernel
