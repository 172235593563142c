#pragma once

#include <vector>

#include "stencil/schedule/fitting.hpp"

namespace stenciltune::core {

/// The kernels that the cost model chooses among, each with the widest accesses and a usual launch.
/// All fit the GPU and the job. With `spreads_rows`, the group is a 2D stencil's volume.
std::vector<Policy> candidates_for(const Group& group, bool spreads_rows, const Gpu& gpu,
                                   const Job& job);

/// Whether a cap lets more warps stream at once. Far below what a kernel wants, it only spills.
bool caps_usefully(const Group& group, Policy policy);
/// A policy with no cap on its registers, and with each useful one.
std::vector<Policy> with_each_cap(const Group& group, const Policy& policy, const Job& job);

/// A policy with each `strip_length` that suits it.
std::vector<Policy> with_each_strip(const Group& group, const Policy& policy, const Job& job);
/// Likewise, and with each usual block that leaves its source the same.
std::vector<Policy> with_each_launch(const Group& group, const Policy& policy, const Gpu& gpu,
                                     const Job& job);

}  // namespace stenciltune::core
