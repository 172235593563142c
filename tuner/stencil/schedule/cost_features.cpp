#include "stencil/schedule/cost_features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stencil/schedule/rules_of_thumb.hpp"

namespace stenciltune::core {
namespace {

/// The registers of a thread's windows, and what it takes to fill them.
struct Words {
  double loaded = 0;  ///< A slice, as are the next two.
  double halos = 0;
  double loads = 0;
  double history = 0;
  bool needs_borders = false;
  bool has_constant = false;
  bool has_wrap = false;
};

Words words_of(const Group& group, const Policy& policy, const Tiling& tiling) {
  const auto& windows = group.windows(policy);
  Words total;
  for (std::size_t i = 0; i < windows.reads.size(); ++i) {
    const auto& image = group.image_of(i);
    const auto [column, across, along] = on_template_axes(group.stencil, windows.reads[i]);
    const auto pieces = [&](int columns, int bytes) {
      return divide_up(
          std::max(0, columns) * image.sampling.elements * size_of(group.held_type(i, policy)),
          bytes);
    };
    const auto halo = on_template_axes(group.stencil, windows.halo_reads[i].value_or(Box{}));
    const int rows = tiling.across + across.last - across.first;
    const int halo_rows = tiling.across + halo.across.last - halo.across.first;
    total.halos += halo_rows * (pieces(-column.first, 4) + pieces(column.last, 4));
    total.history += (along.last - along.first) * tiling.across * pieces(tiling.run, 4);
    total.needs_borders = total.needs_borders || !image.has_border(0, Border::interior);
    total.has_constant = total.has_constant || image.has_border(0, Border::constant);
    total.has_wrap = total.has_wrap || image.has_border(0, Border::wrap);
    if (group.is_stage(i)) continue;
    const int access = access_bytes(image, tiling.run, policy.load_bytes);
    total.loaded += rows * pieces(tiling.run, 4);
    total.loads += rows * pieces(tiling.run, access);
    if (!group.fuses(policy) && policy.use_shuffle == 0)
      total.loads += halo_rows * (pieces(-column.first, access) + pieces(column.last, access));
  }
  return total;
}

bool is_double(const Group& group) { return group.stencil.compute_type == ElementType::float64; }

/// Integers and doubles go at half the rate, and values that do not pack have to be taken out of
/// those that do.
double instructions_a_cell(const Group& group, const Policy& policy) {
  if (policy.two_stages != 0)
    return 1.5 * instructions_a_cell(*group.rows, {}) + instructions_a_cell(*group.columns, {});
  const auto& form = group.lowered(policy);
  const double saved = 0.5 * policy.pack_lanes * form.packed_operations;
  return (is_double(group) ? 2 : 1) *
             (form.real_operations + instructions_of_slow_operation * form.slow_operations) +
         1.2 * (form.operations - form.real_operations - saved) + 2.8 * form.long_operations +
         policy.pack_lanes * (form.operations - form.packed_operations);
}

/// An output that later steps can do without is stored in the last pass alone.
double bytes_moved(const Group& group, const Policy& policy, const Job& job) {
  double bytes = bytes_a_column(group.stencil.inputs);
  for (const auto& output : group.stencil.outputs) {
    const bool is_spared = output.is_optional && (policy.fused_steps == 1 || !output.feeds);
    bytes += (output.is_reduction() ? 0.0 : output.column_bytes()) /
             (is_spared ? divide_up(job.steps, policy.fused_steps) : 1);
  }
  return std::max(bytes, 1.0) * columns_of(group.stencil, job.size);
}

/// The blocks along a row, across the walk and along it.
std::array<double, 3> blocks_of(const Stencil& stencil, const Policy& policy, const Tiling& tiling,
                                int walk, const Job& job) {
  const auto size = stencil.grid_size(job.size);
  const std::array extent{size.width * stencil.channels, size.height, size.depth};
  const auto count = [](std::int64_t cells, int each) {
    return static_cast<double>(divide_up<std::int64_t>(std::max<std::int64_t>(cells, 1), each));
  };
  return {count(extent[0] - std::int64_t{tiling.run} * tiling.edge_lanes(),
                std::max(1, tiling.run * tiling.repeats * tiling.owning_lanes() *
                                policy.block_size_x / warp_size)),
          count(extent[stencil.across_axis()] - tiling.edge_rows(), tiling.owned_rows()),
          count(extent[stencil.along_axis()], walk * tiling.block_along)};
}

}  // namespace

int resident_blocks(int warps, double registers, std::int64_t shared_bytes, const Gpu& gpu) {
  const int by_registers =
      4 * (512 / round_up(static_cast<int>(std::clamp(registers, 16.0, 255.0)), 8));
  const auto by_memory = (gpu.shared_bytes_per_block + 1024) / (shared_bytes + 1024);
  return std::clamp(std::min(std::min(by_registers, 64) / warps, static_cast<int>(by_memory)), 1,
                    32);
}

Guess time_of_pass(const Occupation& pass, std::vector<float> features) {
  // Of an H100. An instruction is a whole warp's.
  constexpr double bytes_a_microsecond = 22'700;
  constexpr double instructions_a_microsecond = 5600;
  constexpr double instructions_a_microsecond_alone = 1000;
  constexpr double microseconds_a_wait = 0.6;
  constexpr double launch_microseconds = 2;

  const double waves = pass.blocks / pass.resident;
  const double issuing =
      std::ceil(pass.blocks) * pass.warps * pass.instructions / instructions_a_microsecond;
  const double waiting =
      std::max(1.0, waves) *
      (pass.waits * microseconds_a_wait + pass.instructions / instructions_a_microsecond_alone);
  Guess guess{{issuing, waiting, pass.bytes / bytes_a_microsecond, launch_microseconds},
              std::move(features)};
  const double total = std::reduce(guess.parts.begin(), guess.parts.end());
  for (const double part : guess.parts) guess.features.push_back(log_of(0.01 + part / total));
  guess.features.insert(
      guess.features.end(),
      {log_of(pass.warps), log_of(pass.resident),
       log_of(pass.warps * std::min<double>(pass.resident, std::ceil(pass.blocks))),
       log_of(std::clamp(waves, 0.05, 32.0)), log_of(std::ceil(waves) / std::max(waves, 1.0))});
  return guess;
}

KernelFeatures::KernelFeatures(const Group& group, const Policy& policy)
    : group_(group),
      tiling_(tiling_of(group, policy)),
      demand_(demand_of(group, policy)),
      most_registers_(most_registers(policy)) {
  const auto& form = group.lowered(policy);
  const auto& stencil = group.stencil;
  const auto words = words_of(group, policy, tiling_);
  const bool streams = policy.strip_length > 0;
  const int rows = tiling_.along * tiling_.across;
  const int warm_up = group.windows(policy).warm_up;
  const int slices = tiling_.along + (streams ? 0 : warm_up);
  const double cells = 1.0 * tiling_.run * tiling_.across / (policy.pack_lanes + 1);
  const double arithmetic =
      policy.fused_steps * rows * tiling_.run * instructions_a_cell(group, policy) +
      (streams || policy.two_stages != 0 ? 0
                                         : cells * static_cast<double>(form.warm_up_operations));
  const double moves = streams ? policy.fused_steps * words.history / policy.unrolled_tiles : 0;
  const double shuffles = group.fuses(policy) || policy.use_shuffle != 0
                              ? policy.fused_steps * slices * words.halos
                              : 0;
  const auto images = static_cast<double>(stencil.inputs.size() + stencil.outputs.size());
  instructions_ =
      arithmetic + moves + 2 * shuffles + 4 * slices * words.loads + images * (30 + 6 * rows);

  const auto share = [&](double part) { return static_cast<float>(part / instructions_); };
  const auto of_operations = [&](int count) {
    return static_cast<float>(count) / static_cast<float>(form.operations + 1);
  };
  features_ = {flag(stencil.dimensions == 3),
               flag(is_double(group) && form.real_operations + form.slow_operations > 0),
               flag(words.needs_borders),
               flag(words.has_constant),
               flag(words.has_wrap),
               flag(stencil.reduction_count() > 0),
               flag(!stencil.looked_up.empty()),
               log_of(images),
               log_of(group.level_count()),
               log_of(1 + warm_up),
               log_of(group.footprint.span(0)),
               log_of(1 + form.operations),
               log_of(1 + form.slow_operations),
               of_operations(form.real_operations),
               of_operations(form.long_operations),
               of_operations(policy.pack_lanes * form.packed_operations),
               flag(streams),
               flag(group.fuses(policy)),
               flag(tiling_.exchanges_rows()),
               flag(policy.use_shmem != 0),
               flag(policy.two_stages != 0),
               flag(policy.prefetch > 0),
               log_of(1 + policy.queued_tiles),
               flag(policy.share_queue != 0),
               flag(policy.share_partials != 0),
               flag(policy.late_halos != 0),
               flag(policy.pack_lanes != 0),
               flag(policy.use_shuffle != 0),
               flag(policy.realign != 0),
               log_of(policy.fused_steps),
               log_of(tiling_.run),
               log_of(tiling_.across),
               log_of(tiling_.along),
               log_of(policy.load_bytes),
               log_of(policy.store_bytes),
               log_of(narrowest_element(stencil.inputs)),
               log_of(narrowest_element(stencil.outputs)),
               log_of(stencil.channels),
               log_of(1 + words.loads / std::max(1, tiling_.across)),
               log_of(1 + slices * (words.loaded + words.halos)),
               log_of(8 + policy.fused_steps * (words.history + cells * form.carried_words)),
               log_of(static_cast<double>(demand_.registers + overhead_registers)),
               log_of(most_registers_),
               log_of(100 + static_cast<double>(demand_.operations)),
               log_of(100 + static_cast<double>(demand_.unrolled_operations)),
               log_of(100 + static_cast<double>(demand_.window_words)),
               log_of(policy.unrolled_tiles),
               log_of(instructions_),
               share(arithmetic),
               share(moves),
               share(shuffles)};
}

Guess KernelFeatures::registers() const {
  return {{std::min<double>(most_registers_,
                            static_cast<double>(demand_.registers + overhead_registers))},
          features_};
}

Guess KernelFeatures::compile_seconds() const {
  const double bulk = (instructions_ + static_cast<double>(demand_.unrolled_operations)) / 6000;
  return {{0.3 + bulk + bulk * bulk / 4}, features_};
}

Guess KernelFeatures::time(const Policy& launch, double registers, const Gpu& gpu,
                           const Job& job) const {
  const auto tiling = tiling_of(group_, launch);
  const bool streams = launch.strip_length > 0;
  const int walk = streams ? launch.strip_length : tiling.along;
  const int warm_up = streams ? group_.windows(launch).warm_up * launch.fused_steps : 0;
  const double tiles = divide_up(walk + (launch.late_halos != 0 ? 0 : warm_up), tiling.along);
  const auto [in_a_row, across, along] = blocks_of(group_.stencil, launch, tiling, walk, job);
  const double blocks = in_a_row * across * along / gpu.multiprocessors;
  const double overlap = blocks * gpu.multiprocessors * launch.threads() * tiling.run *
                         tiling.across * walk / columns_of(group_.stencil, job.size);

  const int warps = divide_up(launch.threads(), warp_size);
  const int resident = resident_blocks(warps, registers, shared_bytes_of(group_, launch), gpu);
  const double active = warps * std::min<double>(resident, std::ceil(blocks));
  const double bytes = bytes_moved(group_, launch, job) / gpu.multiprocessors;
  // L2 saves about half of the reads that blocks repeat.
  const double repeats = 0.75 + 0.25 * overlap * (walk + warm_up) / walk;

  auto guess = time_of_pass(
      {blocks, resident, warps, tiles * instructions_, tiles, bytes * repeats}, features_);
  for (auto& part : guess.parts) part *= 1.0 * divide_up(job.steps, launch.fused_steps) / job.steps;
  guess.features.insert(
      guess.features.end(),
      {log_of(registers), log_of(launch.block_size_x), log_of(walk),
       log_of(1 + 1.0 * warm_up / walk), log_of(std::min(overlap, 8.0)),
       static_cast<float>(1 / in_a_row), static_cast<float>(1 / across),
       static_cast<float>(1 / along), log_of(tiles),
       log_of(
           std::clamp(bytes / static_cast<double>(gpu.l2_bytes) * gpu.multiprocessors, 0.01, 16.0)),
       // The bytes that can be in flight at once.
       log_of(std::min(1.0, active * bytes / (blocks * warps * tiles) / 65536)),
       flag(job.steps > 1), flag(launch.start_early != 0), flag(job.alignment < full_alignment)});
  return guess;
}

}  // namespace stenciltune::core
