#pragma once

#include "cuda/gpu.hpp"
#include "cuda/source.hpp"

namespace stenciltune::core {

/// How many of a kernel's threads one multiprocessor holds at a time.
struct Occupancy {
  enum class Bound { threads, block_count, registers, shared_memory };

  int blocks = 0;
  double share = 0;  ///< Of the warps that it could hold.
  Bound bound = Bound::threads;
};

/// `resources` counts static and dynamic shared memory.
Occupancy occupancy_of(const Gpu& gpu, int threads_a_block, const Resources& resources);

}  // namespace stenciltune::core
