#pragma once

#include "stencil/schedule/wide_layout.hpp"

namespace stenciltune::core {

// What to try for a group that has a wide window.

/// They are fitted. There is at least one.
std::vector<Policy> wide_candidates(const Group& group, const Gpu& gpu, const Job& job);

/// The values of a parameter that a search tries.
std::vector<int> wide_values(const PolicyField& field, const Group& group,
                             const std::vector<Policy>& candidates);

/// With each `strip_length` that is worth trying, which leaves its source the same.
std::vector<Policy> with_each_wide_strip(Policy policy);

/// A winner of one job, with a strip that suits another.
Policy rescaled_wide(const Group& group, const Policy& winner, const Job& tuned, const Job& job,
                     const Gpu& gpu);

}  // namespace stenciltune::core
