// The cells that one thread owns: a run of columns, from one slice to another along its walk.
#pragma once

#include "places.cuh"

namespace stenciltune::kernel {

struct Strip {
  int column, across;
  Reach along;
  bool is_owner;  // False in a lane that only computes for its neighbours.
  bool is_idle;   // With `Policy::whole_warps`, the same for a whole warp.
};

/// Where lanes need their neighbours' results, warps overlap by `Policy::lanes_before` and
/// `Policy::lanes_after`. Where warps need them across, blocks overlap likewise.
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
              true,
              false};
  int first_column = strip.column;
  if constexpr (Policy::shuffles || Policy::realigns || Policy::queued_tiles > 0) {
    constexpr int owners = warp_size - Policy::lanes_before - Policy::lanes_after;
    const int lane = threadIdx.x % warp_size - Policy::lanes_before;
    first_column = static_cast<uint32>(thread.column) / warp_size * owners * Policy::run;
    strip.column = first_column + lane * Policy::run;
    strip.is_owner = lane >= 0 && lane < owners;
    if (Policy::realigns) first_column -= Policy::run;  // Realigned stores lag by up to a run.
  } else if (Policy::whole_warps && strip.column >= geometry.extent.column) {
    // A lane past the image stays with its warp, and repeats the first lane's work.
    strip.column = first_column -= threadIdx.x % warp_size * Policy::run;
    strip.is_owner = false;
  }
  if constexpr (Policy::whole_warps) first_column = warp_uniform(first_column);
  int first_across = strip.across;
  if constexpr (Policy::warps_before + Policy::warps_after > 0) {
    constexpr int owners = Policy::block_across - Policy::warps_before - Policy::warps_after;
    const int warp = thread.across % Policy::block_across - Policy::warps_before;
    first_across = thread.across / Policy::block_across * owners * Policy::across;
    strip.across = first_across + warp * Policy::across;
    strip.is_owner = strip.is_owner && warp >= 0 && warp < owners;
  }
  strip.is_idle = first_column >= geometry.extent.column ||
                  first_across >= geometry.extent.across || first >= geometry.extent.along;
  return strip;
}

}  // namespace stenciltune::kernel
