#pragma once

#include <string_view>

#include "store/store.hpp"

namespace stenciltune::core {

/// The GPU that a user means by all or part of a name: one that has been tuned, or else a known
/// model, or an architecture such as "sm_86". Any other name gives a GPU with limits that every
/// supported one meets.
Gpu named_gpu(std::string_view name, const std::vector<GpuJobs>& tuned);

}  // namespace stenciltune::core
