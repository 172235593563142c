#pragma once

#include "stencil/schedule/fitting.hpp"
#include "templates/host/launch_plan.hpp"

namespace stenciltune::core {

// How a policy lays out the kernel of a group that has a wide window.

enum class WideMethod { plain, tile, running_sum, histogram, sorted_tile };
WideMethod method_of(const Group& group, const Policy& policy);

/// Whether the window is one that a warp can keep a running sum of.
bool suits_running_sum(const Group& group);
/// Of a rank's keys.
int key_bits_of(const Group& group);
/// Whether terms and totals need 64 bits.
bool has_long_values(const Group& group);

/// What a block holds in shared memory.
struct WideTileLayout {
  int cells;  ///< A thread, along the window's axis.
  int block_rows;
  int pitch;  ///< In words.
  int loaded_rows;
  std::vector<Stretch> runs;  ///< The window's, cut where one is too long for a slab.
  std::vector<kernel::Slab> slabs;
};
WideTileLayout wide_tile_of(const Group& group, const Policy& policy);

/// Those of a warp that store running sums.
int owning_lanes_of(const Group& group, const Policy& policy);
/// The most columns of a warp that can be too near to an edge, or past it, for wide loads.
int rim_columns_of(const Group& group, const Policy& policy);

/// With no images yet.
host::KernelPlan wide_kernel_plan(const Group& group, const Policy& policy);

/// As `fit` does for other groups.
Policy fit_wide(const Group& group, const Policy& wished, const Job& job,
                std::vector<Adjustment>* adjustments);
/// Why a fitted policy is too large for the compiler. Empty if it is not.
std::string_view obstacle_to_wide(const Group& group, const Policy& policy);

}  // namespace stenciltune::core
