#include "stencil/schedule/program_policies.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <cmath>
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/parameters.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/tiling.hpp"

namespace stenciltune::core {
namespace {

Policy streaming_policy(const Group& group, const Job& job) {
  const bool is_3d = group.stencil.dimensions == 3;
  return {.block_size_x = warp_size,
          .block_size_y = is_3d ? 8 : 4,
          .split_channels = suits_split_channels(group) ? 1 : 0,
          // Words that are loaded whole need no realigning, which takes registers and a lane.
          .realign = job.alignment < 4 ? 1 : 0,
          .load_bytes = full_alignment,
          .store_bytes = full_alignment,
          .strip_length = 1,
          .prefetch = usual_prefetch(group),
          .queued_tiles = 2,
          .interleave = suits_interleaving(group) ? 1 : 0,
          .start_early = suits_early_start(group, job) ? 1 : 0,
          .stagger_warps = 1,
          .fused_levels = group.level_count()};
}

/// Each of `policies` with each of the values.
void vary(std::vector<Policy>& policies, int Policy::*member, const std::vector<int>& values) {
  std::vector<Policy> varied;
  for (auto policy : policies) {
    for (const int value : values) {
      policy.*member = value;
      varied.push_back(policy);
    }
  }
  policies = std::move(varied);
}

std::vector<Policy> candidates_for(const Group& group, const Job& job) {
  const auto if_offered = [](bool is_offered) {
    return is_offered ? std::vector{0, 1} : std::vector{0};
  };
  const int widest = full_width_tile(group.stencil, suits_split_channels(group));
  const bool is_3d = group.stencil.dimensions == 3;
  auto steps = is_3d ? policy_field("fused_steps").offered(group, job) : std::vector{1, 2, 4};
  std::erase_if(steps, [&](int count) { return count > (group.can_fuse_steps() ? job.steps : 1); });
  std::vector policies{streaming_policy(group, job)};
  vary(policies, &Policy::tile_size_x, {widest, divide_up(widest, 2), divide_up(widest, 4)});
  if (is_3d && (group.level_count() > 1 || steps.size() > 1)) {
    vary(policies, &Policy::tile_size_y, {1, 2, 3, 4, 5, 6, 8});
    vary(policies, &Policy::block_size_y, {8, 12, 16});
  } else {
    vary(policies, &Policy::tile_size_y, is_3d ? std::vector{1, 2, 4} : std::vector{1, 2, 4, 8});
  }
  vary(policies, &Policy::share_partials, if_offered(suits_shared_partials(group)));
  vary(policies, &Policy::pack_lanes, if_offered(suits_packed_lanes(group)));
  vary(policies, &Policy::fused_steps, steps);
  return policies;
}

/// A queue that takes more shared memory leaves a multiprocessor too few warps.
Policy fitted_with_short_queue(const Group& group, Policy wished, const Gpu& gpu, const Job& job) {
  constexpr int warps_a_multiprocessor = 12;
  auto policy = fit(group, wished, job);
  const int warps = policy.threads() / warp_size;
  // Blocks that exchange rows take so many registers that one or two fill it anyway.
  const int resident =
      tiling_of(group, policy).exchanges_rows()
          ? warps * std::max(1, static_cast<int>(2048 / likely_registers(group, policy)) / warps)
          : warps_a_multiprocessor;
  const auto most_bytes =
      std::int64_t{gpu.shared_bytes_per_block} * warps / std::max(warps, resident);
  while (policy.queued_tiles > 0 && shared_bytes_of(group, policy) > most_bytes) {
    --wished.queued_tiles;
    policy = fit(group, wished, job);
  }
  return policy;
}

}  // namespace

std::pair<double, Policy> with_best_strip(const Group& group, Policy policy, const Job& job) {
  std::pair best{HUGE_VAL, policy};
  const bool takes_any = tiling_of(group, policy).exchanges_rows() || is_brief(group, job);
  for (const int length : takes_any ? policy_field("strip_length").offered(group, job)
                                    : std::vector{16, 32, 64, 128, 256}) {
    policy.strip_length = length;
    if (length > 0) best = std::min(best, {estimated_time({&group, policy}, job), policy});
  }
  return best;
}

std::vector<Policy> ranked_policies(const Group& group, const Gpu& gpu, const Job& job) {
  std::set<std::pair<double, Policy>> ranked;
  for (const auto& wished : candidates_for(group, job)) {
    const auto policy = fitted_with_short_queue(group, wished, gpu, job);
    if (policy.fused_levels == group.level_count() && is_modest(group, policy) &&
        obstacle_to(group, policy, gpu).empty())
      ranked.insert(with_best_strip(group, policy, job));
  }
  std::vector<Policy> policies;
  policies.reserve(ranked.size());
  for (const auto& [time, policy] : ranked) policies.push_back(policy);
  return policies;
}

}  // namespace stenciltune::core
