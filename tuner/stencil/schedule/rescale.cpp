#include "stencil/schedule/rescale.hpp"

#include <algorithm>
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/starting_points.hpp"

namespace stenciltune::core {
namespace {

/// Narrower accesses, and a run that shrinks with them, so that a warp still fills its sectors.
void narrow(Policy& policy, int alignment) {
  if (policy.store_bytes > alignment && policy.tile_size_x % 2 == 0) policy.tile_size_x /= 2;
  policy.load_bytes = std::min(policy.load_bytes, alignment);
  policy.store_bytes = std::min(policy.store_bytes, alignment);
}

double threads_for(const Group& group, const Policy& policy, const Job& job) {
  const auto tiling = tiling_of(group, policy);
  const double cells_a_thread = 1.0 * tiling.run * tiling.repeats * tiling.across *
                                (policy.strip_length > 0 ? policy.strip_length : tiling.along);
  return columns_of(group.stencil, job.size) / cells_a_thread;
}

/// Shortens each thread's walk until there are about as many threads as wanted.
void spread(const Group& group, Policy& policy, const Job& job, double wanted) {
  const bool streams = policy.strip_length > 0;
  int& tile = group.stencil.dimensions == 3 ? policy.tile_size_z : policy.tile_size_y;
  int& walk = streams ? policy.strip_length : tile;
  const int shortest = streams ? std::max(8, 2 * tile) : 2;
  while (walk > shortest && 1.5 * threads_for(group, policy, job) < wanted)
    walk = std::max(shortest, walk / 2);
}

}  // namespace

Policy rescaled(const Group& group, Policy winner, const Job& tuned, const Job& job,
                const Gpu& gpu) {
  constexpr double threads_that_fill_a_multiprocessor = 768;
  const double wanted = std::min(threads_for(group, winner, tuned),
                                 threads_that_fill_a_multiprocessor * gpu.multiprocessors);
  if (job.alignment == wide_alignment && tuned.alignment > wide_alignment)
    narrow(winner, job.alignment);
  if (warps_work_together(group, winner)) {
    return job.size == tuned.size ? winner : with_best_strip(group, winner, gpu, job);
  }
  if (winner.use_shmem == 0) spread(group, winner, job, wanted);
  return winner;
}

}  // namespace stenciltune::core
