#pragma once

#include <span>

#include "stencil/schedule/schedule.hpp"
#include "templates/host/launch_plan.hpp"

namespace stenciltune::core {

using host::ImagePlace;
using host::ImageRef;
using host::ImageSet;
using host::LaunchPlan;

/// It holds for any size and number of steps.
LaunchPlan launch_plan(const Pipeline& pipeline, const Schedule& schedule);

/// The buffer that `host::run_plan` makes the kernels' parameters in, with these arguments' values.
std::string parameter_buffer(const LaunchPlan& plan, ElementType compute_type,
                             std::span<const Argument> arguments);

}  // namespace stenciltune::core
