#include "stencil/schedule/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/wide_policies.hpp"

namespace stenciltune::core {
namespace {

// The weights here are fitted to the times of 2,000 kernels of 16 programs on an H100.
constexpr double multiprocessors = 132;
constexpr double launch_microseconds = 2;
constexpr double bytes_a_microsecond = 3e6;
constexpr double warp_costs_a_microsecond = 3.8e6;

/// The registers of a thread's windows.
struct Words {
  double loaded = 0;  ///< A slice, as are the halos.
  double halos = 0;
  double history = 0;
};

Words words_of(const Group& group, const Policy& policy, const Tiling& tiling) {
  const auto& windows = group.windows(policy).reads;
  Words total;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    const auto [column, across, along] = on_template_axes(group.stencil, windows[i]);
    const auto words = [&](int columns) {
      return divide_up(std::max(0, columns) * group.image_of(i).sampling.elements *
                           size_of(group.held_type(i, policy)),
                       4);
    };
    const int a_slice = (tiling.across + across.last - across.first) * words(tiling.run);
    total.loaded += group.is_stage(i) ? 0 : a_slice;
    const auto halo =
        on_template_axes(group.stencil, group.windows(policy).halo_reads[i].value_or(Box{}));
    const int halo_rows = tiling.exchanges_rows()
                              ? (tiling.across + halo.across.last - halo.across.first) *
                                    (1 + halo.along.last - halo.along.first)
                              : tiling.across;
    total.halos += halo_rows * (words(-column.first) + words(column.last));
    total.history += (along.last - along.first) * a_slice;
  }
  return total;
}

bool is_double(const Group& group) { return group.stencil.compute_type == ElementType::float64; }

double cells_a_slice(const Policy& policy, const Tiling& tiling) {
  return 1.0 * tiling.run * tiling.across / (policy.pack_lanes + 1);
}

/// In floating-point operations. Integers go at a lower rate, and values that do not pack have to
/// be taken out of those that do.
double cost_of_cell(const Group& group, const Policy& policy) {
  const auto& form = group.lowered(policy);
  const double saved = 0.5 * policy.pack_lanes * form.packed_operations;
  return form.operations - saved + (is_double(group) ? 0.5 : 0) * form.real_operations +
         40 * form.slow_operations + 0.5 * (form.operations - form.real_operations - saved) +
         2.5 * policy.pack_lanes * (form.operations - form.packed_operations);
}

double cost_of_tile(const Group& group, const Policy& policy, const Tiling& tiling) {
  const auto words = words_of(group, policy, tiling);
  const int rows = tiling.along * tiling.across;
  const double a_step = rows * tiling.run * cost_of_cell(group, policy) +
                        1.75 * tiling.along * words.halos + 5 * words.history +
                        3.3 * cells_a_slice(policy, tiling) * group.lowered(policy).carried_words;
  const auto images = group.stencil.inputs.size() + group.stencil.outputs.size();
  return policy.fused_steps * a_step + static_cast<double>(images) * (85 + 44 * rows);
}

double warps_of(const Stencil& stencil, const Tiling& tiling, int walk, const Job& job) {
  const auto size = stencil.grid_size(job.size);
  const std::array extent{size.width * stencil.channels, size.height, size.depth};
  const auto count = [](std::int64_t cells, int each) {
    return static_cast<double>(divide_up<std::int64_t>(std::max<std::int64_t>(cells, 1), each));
  };
  return count(extent[0] - std::int64_t{tiling.run} * tiling.edge_lanes(),
               tiling.run * tiling.owning_lanes()) *
         count(extent[stencil.along_axis()], walk) *
         count(extent[stencil.across_axis()] - tiling.edge_rows(), tiling.owned_rows()) *
         tiling.block_across;
}

}  // namespace

double likely_registers(const Group& group, const Policy& policy) {
  if (policy.use_registers == 0) return 32;
  const auto tiling = tiling_of(group, policy);
  if (tiling.exchanges_rows())
    return static_cast<double>(demand_of(group, policy).registers + overhead_registers);
  const auto words = words_of(group, policy, tiling);
  const auto& form = group.lowered(policy);
  const double cells = cells_a_slice(policy, tiling);
  const double live_values = std::sqrt(form.operations);
  return 9 + policy.fused_steps * (1.05 * cells * form.carried_words + 1.37 * words.history) +
         0.84 * words.halos + tiling.along * (0.65 * words.loaded + 0.5 * live_values) +
         (is_double(group) ? 2 : 1) * cells * (0.8 * tiling.along + 0.52 * live_values);
}

double estimated_time(const ScheduledGroup& kernel, const Job& job) {
  const auto& [group, policy] = kernel;
  if (group->term) return estimated_time_of_wide(*group, policy, job);
  const auto tiling = tiling_of(*group, policy);
  const int walk = policy.strip_length > 0 ? policy.strip_length : tiling.along;
  const int warm_up =
      policy.use_registers == 0 || policy.late_halos != 0 ? 0 : group->windows(policy).warm_up;
  const double tiles = divide_up(walk + warm_up * policy.fused_steps, tiling.along);
  const double warps = warps_of(group->stencil, tiling, walk, job);

  // Few warps on a multiprocessor hide little waiting, and few waves leave much of the last idle.
  const double registers = likely_registers(*group, policy);
  double resident = std::clamp(2048 / registers, 8.0, 32.0);
  if (tiling.exchanges_rows())
    resident = std::max(1.0, std::floor(resident / tiling.block_across)) * tiling.block_across;
  const double wave = resident * multiprocessors;
  // Blocks at an edge take longer than their wave.
  const double slots =
      tiling.exchanges_rows() ? (std::ceil(warps / wave) + 0.4) * wave : warps + 0.75 * wave;
  const double hiding = tiling.exchanges_rows() ? std::min(resident, 12.0) : resident;
  const double slowdown = (1 + 16 / hiding) * (1 + std::max(0.0, registers - 255) / 100);
  const double computing =
      slots * tiles * cost_of_tile(*group, policy, tiling) * slowdown / warp_costs_a_microsecond;
  double moving = bytes_of_pass(*group, job) / bytes_a_microsecond;
  if (tiling.exchanges_rows()) {
    // L2 saves about half of the reads that their overlap repeats.
    const double columns = warps * warp_size * tiles * tiling.run * tiling.across * tiling.along;
    moving *= 1 + 0.25 * std::max(0.0, columns / columns_of(group->stencil, job.size) - 1);
  } else {
    moving *= 1 + 0.4 * wave / warps;
  }
  return (launch_microseconds + std::cbrt(std::pow(computing, 3) + std::pow(moving, 3))) *
         divide_up(job.steps, policy.fused_steps) / job.steps;
}

double estimated_time(const Schedule& schedule, const Job& job) {
  double total = 0;
  for (const auto& kernel : schedule) total += estimated_time(kernel, job);
  return total;
}

}  // namespace stenciltune::core
