#include "stencil/schedule/demand.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

int span_of(kernel::Reach reach) { return reach.last - reach.first; }

/// The registers that a thread's windows take.
struct WindowWords {
  std::int64_t a_slice = 0;  ///< Loaded.
  std::int64_t kept = 0;     ///< From one tile to the next, at the least: a star keeps no halo.
  std::int64_t spanned = 0;
  std::int64_t history = 0;
};

WindowWords window_words(const Group& group, const Policy& policy, const Tiling& tiling) {
  const auto& windows = group.windows(policy);
  WindowWords total;
  for (std::size_t i = 0; i < windows.reads.size(); ++i) {
    const auto type = group.held_type(i, policy);
    const auto& image = group.image_of(i);
    const int word_bytes =
        std::min(4, std::max(size_of(type), access_bytes(image, tiling.run, policy.load_bytes)));
    const auto words = [&](std::int64_t columns, std::int64_t rows) {
      return rows *
             divide_up<std::int64_t>(columns * image.sampling.elements * size_of(type), word_bytes);
    };
    const auto reads = on_template_axes(group.stencil, windows.reads[i]);
    if (policy.strip_length > 0)
      total.kept += span_of(reads.along) * words(tiling.run, tiling.across);
    if (tiling.exchanges_rows()) {
      const auto sides = on_template_axes(group.stencil, windows.side_reads[i].value_or(Box{}));
      total.kept += span_of(sides.along) * words(tiling.run, span_of(reads.across));
    }
    total.spanned +=
        (span_of(reads.along) + tiling.along) *
        words(tiling.run + span_of(reads.column), tiling.across + span_of(reads.across));
    if (group.is_stage(i)) continue;
    // A star has halos beside its own rows only.
    const auto halo = on_template_axes(group.stencil, windows.halo_reads[i].value_or(Box{}));
    const int halo_columns = std::max(0, -reads.column.first) + std::max(0, reads.column.last);
    total.a_slice += words(tiling.run, tiling.across + span_of(reads.across)) +
                     words(halo_columns, tiling.across + span_of(halo.across));
    if (policy.strip_length > 0) {
      total.history += span_of(halo.along) * words(tiling.run + span_of(halo.column),
                                                   tiling.across + span_of(halo.across));
    }
  }
  return total;
}

Demand demand_of_split(const Group& group, const Policy& policy) {
  const auto first = demand_of(*group.rows, {.tile_size_x = policy.tile_size_x,
                                             .split_channels = policy.split_channels,
                                             .load_bytes = policy.load_bytes,
                                             .tile_size_y = 2});
  const auto second = demand_of(*group.columns, policy);
  return {std::max(first.registers, second.registers), first.operations + second.operations,
          first.unrolled_operations + second.unrolled_operations};
}

}  // namespace

Demand demand_of(const Group& group, const Policy& policy) {
  if (policy.two_stages != 0 && group.columns) return demand_of_split(group, policy);
  if (policy.use_registers == 0 || group.term) return {};  // Their loops stay rolled.
  const auto& lowered = group.lowered(policy);
  const auto tiling = tiling_of(group, policy);
  const auto words = window_words(group, policy, tiling);
  const std::int64_t warm_up = policy.strip_length > 0 ? 0 : group.windows(policy).warm_up;
  const std::int64_t cells = tiling.across * tiling.run / (policy.pack_lanes + 1);
  const auto loaded = (tiling.along + warm_up) * words.a_slice;
  const auto kept = (cells * lowered.carried_words + words.kept) * policy.fused_steps;

  // Rows come from shared memory as they are needed, and with no code for edges.
  const bool is_shared = policy.use_shmem != 0;
  const auto code_for = [&](std::int64_t warm_up_operations) {
    const auto a_column = std::int64_t{tiling.along} * lowered.operations + warm_up_operations;
    return (a_column * cells * policy.fused_steps + (is_shared ? 1 : 4) * loaded) * tiling.repeats *
           policy.unrolled_tiles;
  };
  const bool warms_up = lowered.carried_words > 0 && policy.strip_length == 0;
  // A few rows of a queued tile are in registers at a time.
  const auto in_flight = policy.share_queue != 0   ? std::min<std::int64_t>(loaded, 48)
                         : policy.queued_tiles > 0 ? std::min(loaded, 2 * words.a_slice)
                                                   : loaded;
  // At an edge, each fused step puts back the cells that it must not change, one by one.
  constexpr int operations_to_restore = 16;
  const auto restored = std::ssize(group.stencil.outputs) * (policy.fused_steps - 1) * tiling.run *
                        tiling.across * tiling.along;
  // Results are stored after the last barrier, when all are there.
  const auto waiting = tiling.exchanges_rows()
                           ? cells * tiling.along * bytes_a_column(group.stencil.outputs) / 4
                           : 0;
  return {is_shared ? 2 * words.a_slice + cells * tiling.along : in_flight + kept + waiting,
          code_for(warms_up ? lowered.warm_up_operations : 0),
          std::max(code_for(warms_up ? warm_up * lowered.operations : 0),
                   operations_to_restore * restored),
          words.spanned * policy.fused_steps, words.history};
}

int most_registers(const Policy& policy) {
  return std::min(policy.max_registers > 0 ? policy.max_registers : 255,
                  65536 / round_up(policy.threads(), 4 * warp_size) / 8 * 8);
}

}  // namespace stenciltune::core
