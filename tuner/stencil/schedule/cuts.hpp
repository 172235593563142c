#pragma once

#include "stencil/schedule/schedule.hpp"

namespace stenciltune::core {

/// Schedules that are usually near the best, the most promising first. There is at least one.
std::vector<Schedule> starting_schedules(const Pipeline& pipeline, const Gpu& gpu, const Job& job,
                                         std::size_t most = 24);

/// The values of `fused_levels` that cut a form of the pipeline evenly.
std::vector<int> even_cuts(const Pipeline& pipeline);

struct TimedSchedule {
  Schedule schedule;
  std::vector<double> kernel_times;
};

/// The fastest schedule that can be put together from the kernels of these.
Schedule fastest_mix(const Pipeline& pipeline, const std::vector<TimedSchedule>& timed);

}  // namespace stenciltune::core
