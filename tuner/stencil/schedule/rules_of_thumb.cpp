#include "stencil/schedule/rules_of_thumb.hpp"

#include <algorithm>
#include <numeric>

namespace stenciltune::core {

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

bool suits_two_stages(const Group& group) {
  return group.columns && group.direct.windows.warm_up >= 6 &&
         group.columns->stencil.inputs.size() <= 2;
}

bool is_modest(const Group& group, const Policy& policy) {
  const auto demand = demand_of(group, policy);
  // Warps that exchange rows have to fit one multiprocessor together.
  const int threads = tiling_of(group, policy).exchanges_rows() ? policy.threads() : 1;
  return demand.registers <= std::min(255, 65536 / threads) - overhead_registers &&
         demand.operations <= 4000 && demand.unrolled_operations <= 20'000;
}

bool has_modest_tile(const Group& group) {
  return is_modest(group, {}) || is_modest(group, {.strip_length = 1, .share_partials = 1});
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
