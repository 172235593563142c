#include "stencil/schedule/candidates.hpp"

#include <algorithm>
#include <utility>

#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"

namespace stenciltune::core {
namespace {

using Policies = std::vector<Policy>;
using Member = int Policy::*;

/// Policies that differ in some parameters, in every combination.
class Family {
 public:
  Family(const Group& group, const Job& job, const Policy& first)
      : group_(&group), job_(&job), policies_{first} {}

  Family with(Member member, const std::vector<int>& values) const {
    return with_each(values, [&](Policy& policy, int value) { policy.*member = value; });
  }

  /// With the values from `least` to `most` that a search is offered.
  Family with_offered(Member member, int least = 0, int most = 64) const {
    auto values =
        std::ranges::find(policy_fields(), member, &PolicyField::member)->offered(*group_, *job_);
    std::erase_if(values, [&](int value) { return value < least || value > most; });
    return with(member, values);
  }

  Family with_pairs(Member first, Member second,
                    const std::vector<std::pair<int, int>>& values) const {
    return with_each(values, [&](Policy& policy, const std::pair<int, int>& pair) {
      std::tie(policy.*first, policy.*second) = pair;
    });
  }

  const Policies& policies() const { return policies_; }

 private:
  template <class Value, class Setter>
  Family with_each(const std::vector<Value>& values, const Setter& set) const {
    Family varied(*group_, *job_, {});
    varied.policies_.clear();
    for (const auto& policy : policies_) {
      for (const auto& value : values) set(varied.policies_.emplace_back(policy), value);
    }
    return varied;
  }

  const Group* group_;
  const Job* job_;
  Policies policies_;
};

/// What all templates vary.
Family rows_of_cells(const Group& group, const Job& job) {
  const bool splits = suits_split_channels(group);
  const Policy widest{.block_size_x = warp_size,
                      .block_size_y = 4,
                      .split_channels = splits ? 1 : 0,
                      .load_bytes = full_alignment,
                      .store_bytes = full_alignment,
                      .interleave = suits_interleaving(group) ? 1 : 0,
                      .stagger_warps = 1,
                      .fused_levels = group.level_count()};
  return Family(group, job, widest)
      .with_offered(&Policy::tile_size_x, narrowest_tile(group, splits),
                    full_width_tile(group.stencil, splits))
      .with_offered(&Policy::realign)
      .with_offered(&Policy::start_early)
      .with_offered(&Policy::share_partials)
      .with_offered(&Policy::pack_lanes);
}

std::vector<Family> families_of(const Group& group, bool spreads_rows, const Job& job) {
  using P = Policy;
  const auto rows = rows_of_cells(group, job);
  const auto strips = rows.with(&P::strip_length, {1});
  if (spreads_rows) {
    return {strips.with(&P::spread_rows, {1})
                .with(&P::interleave, {0})
                .with(&P::fused_steps, {2, 4, 6, 8, 12, 16})
                .with_pairs(&P::block_size_y, &P::tile_size_y,
                            {{8, 3}, {8, 4}, {8, 6}, {16, 2}, {16, 3}})};
  }
  const bool is_3d = group.stencil.dimensions == 3;
  const bool is_one_level = group.level_count() == 1;
  const auto streams = strips.with_offered(&P::tile_size_y, 1, 8)
                           .with_pairs(&P::prefetch, &P::queued_tiles,
                                       {{0, 0}, {usual_prefetch(group), 0}, {0, 1}, {0, 2}});
  const auto fused = streams.with_offered(&P::fused_steps, is_one_level ? 2 : 1, job.steps);
  std::vector families{
      is_3d ? fused.with_offered(&P::block_size_y, 4)
                  .with_pairs(&P::tile_size_z, &P::unrolled_tiles, {{1, 1}, {1, 2}, {2, 1}})
            : fused};
  if (!is_one_level) return families;

  const auto tiles = rows.with_offered(&P::tile_size_y).with_offered(&P::tile_size_z);
  families.push_back(tiles);
  families.push_back(
      tiles.with(&P::use_shmem, {1})
          .with_offered(&P::two_stages)
          .with_pairs(&P::block_size_x, &P::block_size_y, {{32, 4}, {16, 8}, {32, 8}, {16, 16}}));
  families.push_back(streams.with_offered(&P::tile_size_z, 1, 2)
                         .with_pairs(&P::late_halos, &P::use_shuffle,
                                     suits_late_halos(group)
                                         ? std::vector<std::pair<int, int>>{{0, 0}, {1, 0}, {1, 1}}
                                         : std::vector<std::pair<int, int>>{{0, 0}}));
  families.push_back(strips.with_offered(&P::share_queue, 1)
                         .with(&P::queued_tiles, {1, 2})
                         .with(&P::block_size_y, {4, 8, 16})
                         .with(&P::tile_size_y, {1, 2, 4})
                         .with(&P::tile_size_z, {1, 2})
                         .with_offered(&P::late_halos));
  return families;
}

}  // namespace

std::vector<Policy> candidates_for(const Group& group, bool spreads_rows, const Gpu& gpu,
                                   const Job& job) {
  Policies policies;
  for (const auto& family : families_of(group, spreads_rows, job)) {
    for (const auto& wished : family.policies()) {
      const auto policy = fit(group, wished, job);
      // One that has lost what makes its family would only repeat another, in a strange block.
      const auto keeps = [&](Member member) { return policy.*member == wished.*member; };
      if (std::ranges::all_of(
              std::array{&Policy::fused_levels, &Policy::fused_steps, &Policy::share_queue,
                         &Policy::use_shmem, &Policy::spread_rows},
              keeps) &&
          policy.fused_steps <= job.steps && shares_where_it_must(group, policy) &&
          suits_a_start(group, policy) && obstacle_to(group, policy, gpu).empty())
        policies.push_back(policy);
    }
  }
  std::ranges::sort(policies);
  policies.erase(std::unique(policies.begin(), policies.end()), policies.end());
  return policies;
}

bool caps_usefully(const Group& group, Policy policy) {
  const int cap = std::exchange(policy.max_registers, 0);
  if (cap == 0) return true;
  const double share = KernelCost(group, policy).registers() / cap;
  return policy.strip_length > 0 && cap < most_registers(policy) && share > 0.85 && share < 1.5;
}

std::vector<Policy> with_each_cap(const Group& group, const Policy& policy, const Job& job) {
  auto policies =
      Family(group, job, policy).with_offered(&Policy::max_registers, 0, 255).policies();
  std::erase_if(policies, [&](const Policy& capped) { return !caps_usefully(group, capped); });
  return policies;
}

std::vector<Policy> with_each_strip(const Group& group, const Policy& policy, const Job& job) {
  if (policy.strip_length == 0 || policy.spread_rows != 0) return {policy};
  return Family(group, job, policy).with_offered(&Policy::strip_length, 1, 256).policies();
}

std::vector<Policy> with_each_launch(const Group& group, const Policy& policy, const Gpu& gpu,
                                     const Job& job) {
  auto policies = with_each_strip(group, policy, job);
  if (policy.use_shmem != 0 || warps_work_together(group, policy)) return policies;
  const bool is_3d = group.stencil.dimensions == 3;
  for (auto other : with_each_strip(group, policy, job)) {
    for (const auto& block : {is_3d ? std::pair{32, 8} : std::pair{128, 1}, {64, 2}, {16, 8}}) {
      std::tie(other.block_size_x, other.block_size_y) = block;
      if (fit(group, other, job) == other && obstacle_to(group, other, gpu).empty())
        policies.push_back(other);
    }
  }
  return policies;
}

}  // namespace stenciltune::core
