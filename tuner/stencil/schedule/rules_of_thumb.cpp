#include "stencil/schedule/rules_of_thumb.hpp"

#include <algorithm>
#include <numeric>

#include "stencil/schedule/fitting.hpp"

namespace stenciltune::core {
namespace {

bool is_one_shared_cell(const Policy& policy) {
  return policy.use_shmem != 0 && policy.share_partials == 0 &&
         policy.tile_size_x * policy.tile_size_y * policy.tile_size_z == 1;
}

/// Whether one cell reads much of what its windows span, as a box does and a long star does not.
bool spans_at_most(const Group& group, int words_a_read) {
  return demand_of(group, {}).window_words <= words_a_read * count_reads(group);
}

}  // namespace

std::int64_t count_reads(const Group& group) {
  const auto& graph = group.stencil.graph;
  std::int64_t reads = 0;
  for (NodeId id = 0; id < graph.size(); ++id) reads += graph[id].op == Op::read ? 1 : 0;
  return reads;
}

int usual_prefetch(const Group& group) { return group.stencil.dimensions == 3 ? 2 : 8; }

int narrowest_element(const std::vector<ImageSpec>& images) {
  int bytes = images.empty() ? 1 : full_alignment;
  for (const auto& image : images) bytes = std::min(bytes, size_of(image.type));
  return bytes;
}

int full_width_tile(const Stencil& stencil, bool split_channels) {
  int divisor = full_alignment;
  for (const auto* images : {&stencil.inputs, &stencil.outputs}) {
    for (const auto& image : *images)
      divisor = std::gcd(divisor, image.column_bytes() * (split_channels ? 1 : stencil.channels));
  }
  return full_alignment / divisor;
}

int narrowest_tile(const Group& group, bool split_channels) {
  const int full = full_width_tile(group.stencil, split_channels);
  const bool is_light = group.shared.operations < 24 && group.level_count() == 1 &&
                        is_modest(group, {.tile_size_x = full, .strip_length = 1});
  return is_light ? divide_up(full, 2) : 1;
}

int bytes_a_column(const std::vector<ImageSpec>& images) {
  int bytes = 0;
  for (const auto& image : images)
    bytes += image.has_all_axes() && !image.is_reduction() ? image.column_bytes() : 0;
  return bytes;
}

double columns_of(const Stencil& stencil, const Size& job) {
  return static_cast<double>(cell_count(stencil.grid_size(job))) * stencil.channels;
}

double bytes_of_pass(const Group& group, const Job& job) {
  const auto& stencil = group.stencil;
  return (bytes_a_column(stencil.inputs) + bytes_a_column(stencil.outputs)) *
         columns_of(stencil, job.size);
}

bool has_many_fields(const Group& group) {
  return group.stencil.inputs.size() >= 8 && bytes_a_column(group.stencil.inputs) >= 32;
}

bool is_brief(const Group& group, const Job& job) {
  return job.steps > 1 && bytes_of_pass(group, job) < 5e6;
}

bool suits_early_start(const Group& group, const Job& job) {
  return (job.steps > 1 || !group.is_whole) && bytes_of_pass(group, job) < 1e8;
}

bool suits_interleaving(const Group& group) { return group.shared.real_operations >= 40; }

bool suits_late_halos(const Group& group) {
  return group.late_halos && group.direct.windows.warm_up >= 4;
}

bool suits_shared_queue(const Group& group) {
  return group.stencil.dimensions == 3 && group.footprint.high[1] - group.footprint.low[1] >= 2;
}

bool suits_two_stages(const Group& group) {
  return group.columns && group.direct.windows.warm_up >= 6 &&
         group.columns->stencil.inputs.size() <= 2;
}

bool is_modest(const Group& group, const Policy& policy) {
  const auto demand = demand_of(group, policy);
  // Warps that work together have to fit one multiprocessor.
  const int registers =
      warps_work_together(group, policy) ? std::min(255, 65536 / policy.threads()) : 255;
  // No tile has less code than one cell from shared memory.
  return demand.registers <= registers - overhead_registers && demand.window_words <= 2500 &&
         (is_one_shared_cell(policy) ||
          (demand.operations <= 4000 && demand.unrolled_operations <= 20'000));
}

bool suits_a_start(const Group& group, const Policy& policy) {
  // The plain kernel is slow to compile for many reads, and this one for a wide span.
  if (is_one_shared_cell(policy) && spans_at_most(group, 5)) return true;
  if (!is_modest(group, policy)) return false;
  const auto demand = demand_of(group, policy);
  // The compiler may keep all that a tile spans, which is then tens of times slower. A block's
  // queue serves long stars, which read little of that.
  const bool may_spill = demand.window_words > 1000 && policy.share_queue == 0;
  const bool must_spill =
      demand.history_words > 200 && !group.fuses(policy) && spans_at_most(group, 3);
  return !may_spill && !must_spill;
}

bool has_modest_tile(const Group& group) {
  return is_modest(group, {}) || is_modest(group, {.strip_length = 1, .share_partials = 1}) ||
         is_modest(group, fit(group, {.use_shmem = 1}, {}));
}

bool shares_where_it_must(const Group& group, const Policy& policy) {
  const int direct = group.direct.operations;
  return policy.share_partials != 0 || policy.two_stages != 0 || policy.use_registers == 0 ||
         direct < 256 || direct < 4 * group.shared.operations;
}

bool suits_split_channels(const Group& group) {
  return group.stencil.channels == 3 || group.stencil.channels > 4;
}

bool suits_shared_partials(const Group& group) {
  return group.shared.carried_words > 0 || group.shared.operations < group.direct.operations;
}

bool suits_packed_lanes(const Group& group) {
  return group.shared.packed_operations > 0 || group.direct.packed_operations > 0;
}

}  // namespace stenciltune::core
