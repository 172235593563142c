#pragma once

#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// With the `strip_length` that the cost model likes best, and its estimate.
std::pair<double, Policy> with_best_strip(const Group& group, Policy policy, const Job& job);

/// Policies for one group of a program, which stream, in the cost model's order. Each fits the GPU
/// and the job. There may be none.
std::vector<Policy> ranked_policies(const Group& group, const Gpu& gpu, const Job& job);

}  // namespace stenciltune::core
