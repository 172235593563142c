#pragma once

#include <algorithm>
#include <span>

#include "emulator/tracer.hpp"

namespace stenciltune::core {

/// The unit in which global memory moves between the caches.
inline constexpr int sector_bytes = 32;

/// A kernel's global loads, or its global stores.
struct Accesses {
  double requests = 0;
  double sectors = 0;     ///< Counted once for each request that touches them.
  double used_bytes = 0;  ///< Of those sectors. NaN if the counters miss some.

  double sectors_a_request() const { return requests > 0 ? sectors / requests : 0; }
  double used_share() const {
    return sectors > 0 ? std::min(used_bytes / (sectors * sector_bytes), 1.0) : 1;
  }
};

/// What a kernel asks of the memory system, whether traced or counted on a GPU.
struct Traffic {
  Accesses loads;
  Accesses stores;
  double l1_to_l2_bytes = 0;
  double l2_to_l1_bytes = 0;
  /// Passes through shared memory's banks, and those of them that a conflict caused.
  double shared_passes = 0;
  double bank_conflicts = 0;

  void add(const Traffic& other, double times);
  /// The share of loaded sectors that L1 already held.
  double l1_hit_share() const;
};

/// The traffic of one block's requests. L1 fetches each loaded sector once for the block, and
/// writes each sector of each store through to L2. That is the most: a GPU merges some stores that
/// follow each other closely, depending on their timing.
Traffic traffic_of_block(std::span<const WarpRequest> requests);

/// The traffic of all of a program's launches. Of a large grid it traces a sample, in which the
/// blocks at each edge and corner, and those inside, count for their kind.
Traffic trace_traffic(const Program& program, const StopFlag* stop);

}  // namespace stenciltune::core
