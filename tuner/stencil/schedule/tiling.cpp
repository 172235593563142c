#include "stencil/schedule/tiling.hpp"

#include <algorithm>

#include "stencil/schedule/wide_layout.hpp"
#include "templates/shared_layout.cuh"

namespace stenciltune::core {
namespace {

/// Fused levels leave the ends of a warp, and the sides of a block, with stale values.
void add_overlap(Tiling& tiling, const Group& group, const Policy& policy) {
  const auto& stencil = group.stencil;
  const auto& fusion = group.fusion(policy);
  const int steps = policy.fused_steps;
  tiling.lanes_before += divide_up(steps * fusion.stale_before[0] * stencil.channels, tiling.run);
  tiling.lanes_after = divide_up(steps * fusion.stale_after[0] * stencil.channels, tiling.run);
  // The first step loads its inputs with the rows beside them.
  const auto& first = group.fusion({.share_partials = policy.share_partials});
  const auto across = stencil.across_axis();
  tiling.rows_before = first.stale_before[across] + (steps - 1) * fusion.stale_before[across];
  tiling.rows_after = first.stale_after[across] + (steps - 1) * fusion.stale_after[across];
  if (!tiling.exchanges_rows()) return;  // In 2D, a row has too many warps for its ends to matter.
  tiling.keeps_edge_lanes = stencil.is_interior[0] && policy.realign == 0;
  tiling.keeps_edge_rows = !group.wraps(across);
}

kernel::Position cells_of_block(const Policy& policy, const Tiling& tiling) {
  return {policy.block_size_x * tiling.repeats * tiling.run, tiling.block_across * tiling.across,
          tiling.block_along * tiling.along};
}

std::int64_t bytes_of_tiles(const Group& group, const Policy& policy) {
  const auto tiling = tiling_of(group, policy);
  const auto& windows = group.windows(policy);
  const int warm_up = policy.strip_length > 0 ? 0 : windows.warm_up;
  std::int64_t total = 0;
  for (std::size_t i = 0; i < windows.reads.size(); ++i) {
    const auto& image = group.image_of(i);
    total += kernel::tile_layout(
                 cells_of_block(policy, tiling), on_template_axes(group.stencil, windows.reads[i]),
                 warm_up, size_of(image.type), access_bytes(image, tiling.run, policy.load_bytes))
                 .bytes;
  }
  return total;
}

/// How many of a pass's steps compute the image in this window.
int times_computed(const Group& group, int window, int steps) {
  const auto& outputs = group.stencil.outputs;
  if (group.is_stage(window)) return steps;
  const auto feeds_it = [&](const ImageSpec& output) { return output.feeds == window; };
  return std::any_of(outputs.begin(), outputs.end(), feeds_it) ? steps - 1 : 0;
}

std::int64_t bytes_of_queues(const Group& group, const Policy& policy) {
  if (policy.queued_tiles == 0) return 0;
  const auto tiling = tiling_of(group, policy);
  const auto& reads = group.windows(policy).reads;
  std::int64_t a_tile = 0;
  for (std::size_t i = 0; i < reads.size() && !group.is_stage(i); ++i) {
    const auto& image = group.image_of(i);
    const int elements = image.sampling.elements;
    a_tile += kernel::queue_layout({tiling.run * elements, tiling.across, tiling.along},
                                   on_template_axes(group.stencil, reads[i], elements),
                                   group.fuses(policy), size_of(image.type),
                                   access_bytes(image, tiling.run, policy.load_bytes))
                  .bytes;
  }
  return a_tile * (policy.queued_tiles + 1) * (policy.threads() / warp_size);
}

}  // namespace

Tiling tiling_of(const Group& group, const Policy& policy) {
  const auto& stencil = group.stencil;
  const bool is_3d = stencil.dimensions == 3;
  const int unit = policy.split_channels != 0 ? 1 : stencil.channels;
  const bool is_strided = policy.tile_stride_x != 0;
  const int run = is_strided ? unit : unit * policy.tile_size_x;
  Tiling tiling{.run = run,
                .repeats = is_strided ? policy.tile_size_x : 1,
                .lanes = policy.interleave != 0 ? run : policy.pack_lanes + 1,
                .across = is_3d ? policy.tile_size_y : policy.tile_size_z,
                .along = is_3d ? policy.tile_size_z : policy.tile_size_y,
                .block_across = is_3d ? policy.block_size_y : policy.block_size_z,
                .block_along = is_3d ? policy.block_size_z : policy.block_size_y,
                .lanes_before = policy.realign};
  if (group.fuses(policy)) add_overlap(tiling, group, policy);
  return tiling;
}

bool warps_work_together(const Group& group, const Policy& policy) {
  return policy.share_queue != 0 || tiling_of(group, policy).exchanges_rows();
}

kernel::Footprint on_template_axes(const Stencil& stencil, const Box& box, int elements) {
  const auto reach = [&](std::size_t axis, int unit) {
    return kernel::Reach{box.low[axis] * unit, box.high[axis] * unit};
  };
  return {reach(0, stencil.channels * elements), reach(stencil.across_axis(), 1),
          reach(stencil.along_axis(), 1)};
}

int access_bytes(const ImageSpec& image, int run, int wanted) {
  const int run_bytes = run * image.column_bytes();
  return std::max(size_of(image.type), std::min(wanted, run_bytes & -run_bytes));
}

std::int64_t exchange_bytes_of(const Group& group, const Policy& policy) {
  const auto tiling = tiling_of(group, policy);
  const auto& reads = group.windows(policy).reads;
  std::int64_t a_tile = 0;
  for (int i = 0; tiling.exchanges_rows() && i < std::ssize(reads); ++i) {
    auto cells = cells_of_block(policy, tiling);
    cells.across =
        tiling.block_across *
        kernel::rim_rows(tiling.across, on_template_axes(group.stencil, reads[i]).across);
    a_tile += times_computed(group, i, policy.fused_steps) *
              kernel::exchange_bytes(
                  cells, size_of(group.held_type(i, policy)) * group.image_of(i).sampling.elements);
  }
  return 2 * a_tile;
}

std::int64_t shared_bytes_of(const Group& group, const Policy& policy) {
  if (group.term) return wide_kernel_plan(group, policy).shared_bytes;
  if (policy.share_queue != 0) return (policy.queued_tiles + 1) * bytes_of_tiles(group, policy);
  if (policy.use_shmem == 0)
    return exchange_bytes_of(group, policy) + bytes_of_queues(group, policy);
  return bytes_of_tiles(policy.two_stages != 0 && group.columns ? *group.columns : group, policy);
}

}  // namespace stenciltune::core
