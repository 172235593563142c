#pragma once

#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {

// What to try for a group that has a wide window, and what it is likely to take.

/// In microseconds on an H100, as for other groups.
double estimated_time_of_wide(const Group& group, const Policy& policy, const Job& job);

/// Fitted, the most promising first. There is at least one.
std::vector<Policy> wide_policies(const Group& group, const Gpu& gpu, const Job& job);

/// The values of a parameter that a search tries.
std::vector<int> wide_values(const PolicyField& field, const Group& group, const Gpu& gpu,
                             const Job& job);

/// A winner of one job, with a strip that suits another.
Policy rescaled_wide(const Group& group, Policy winner, const Job& tuned, const Job& job);

}  // namespace stenciltune::core
