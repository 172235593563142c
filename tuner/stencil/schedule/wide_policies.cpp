#include "stencil/schedule/wide_policies.hpp"

#include <algorithm>
#include <set>

#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/sorted_layout.hpp"

namespace stenciltune::core {
namespace {

constexpr std::array strips{1, 4, 8, 12, 16, 24, 32, 40, 48, 64, 80, 96, 128, 192, 256, 512};

std::vector<Policy> wished_policies(const Group& group) {
  std::vector<Policy> all;
  Policy wide{.load_bytes = full_alignment, .store_bytes = full_alignment, .pack_lanes = 1};
  const auto add = [&](int columns, int rows, int cells, int strip) {
    auto& policy = all.emplace_back(wide);
    policy.block_size_x = columns;
    policy.block_size_y = rows;
    policy.tile_size_x = cells;
    policy.strip_length = strip;
    policy.prefetch = 4;
  };
  if (group.wide()->window->fold == Fold::rank) {
    all = full_sorted_tiles(group);
    for (const int threads : {64, 32, 128}) {
      for (const int strip : strips) add(threads, 1, 1, strip);
    }
    return all;
  }
  for (int pixels = 16; suits_running_sum(group) && pixels >= 4; pixels /= 2) {
    for (const int strip : strips) add(128, 1, pixels, strip);
  }
  // Along x, only an odd count of cells spreads a warp over the banks.
  const auto counts = group.wide()->window->axis == 0 ? std::vector{5, 9, 13, 17, 19, 23, 27, 33}
                                                      : std::vector{4, 8, 12, 16, 24, 32};
  for (const int threads : {256, 128, 512}) {
    for (const int columns : {32, 64, 128, 16}) {
      for (const int cells : counts) add(columns, threads / columns, cells, 0);
    }
  }
  return all;
}

}  // namespace

std::vector<Policy> wide_candidates(const Group& group, const Gpu& gpu, const Job& job) {
  std::vector<Policy> policies;
  std::set<Policy> seen;
  for (const auto& wished : wished_policies(group)) {
    const auto policy = fit(group, wished, job);
    if (seen.insert(policy).second && obstacle_to(group, policy, gpu).empty())
      policies.push_back(policy);
  }
  if (policies.empty()) policies.push_back(fit(group, {.use_registers = 0}, job));
  return policies;
}

std::vector<int> wide_values(const PolicyField& field, const Group& group,
                             const std::vector<Policy>& candidates) {
  std::set<int> values;
  for (const auto& policy : candidates) values.insert(policy.*field.member);
  if (field.member == &Policy::prefetch && suits_running_sum(group)) values.insert({0, 2, 8});
  if (field.member == &Policy::max_registers && suits_running_sum(group)) values.insert({64, 80});
  return {values.begin(), values.end()};
}

std::vector<Policy> with_each_wide_strip(Policy policy) {
  if (policy.strip_length == 0) return {policy};
  std::vector<Policy> policies;
  for (const int strip : strips) {
    policy.strip_length = strip;
    policies.push_back(policy);
  }
  return policies;
}

Policy rescaled_wide(const Group& group, const Policy& winner, const Job& tuned, const Job& job,
                     const Gpu& gpu) {
  if (job.size == tuned.size) return winner;
  return std::ranges::min(with_each_wide_strip(winner), {}, [&](const Policy& policy) {
    return estimated_time({&group, policy}, gpu, job);
  });
}

}  // namespace stenciltune::core
