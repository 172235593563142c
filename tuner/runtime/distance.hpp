#pragma once

#include <string>

#include "problem/problem.hpp"
#include "trial/trial.hpp"

namespace stenciltune::core {

/// Rows that are aligned this well run faster with plain accesses than with realigned ones.
inline constexpr int wide_alignment = 8;

/// How badly what won one job should serve another. It is 0 only for the same job.
double job_distance(const Job& tuned, Cache tuned_cache, const Job& job, Cache cache);

/// Likewise for GPUs.
double gpu_distance(const std::string& tuned_name, int tuned_architecture, const Gpu& gpu);

}  // namespace stenciltune::core
