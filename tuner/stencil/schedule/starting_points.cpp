#include "stencil/schedule/starting_points.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "stencil/schedule/candidates.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/wide_policies.hpp"

namespace stenciltune::core {
namespace {

using Ranking = std::vector<RankedPolicy>;

/// A second of compiling is worth a few percent of a kernel's time to a search. An untuned job's
/// first call waits for it, and should not for long.
double compile_penalty(double seconds, bool is_awaited) {
  if (!is_awaited) return 1 + 0.03 * seconds;
  return 1 + 0.12 * std::max(0.0, seconds - 0.6) + std::pow(std::max(0.0, seconds - 1.8), 2);
}

RankedPolicy fastest_of(const KernelCost& kernel, const std::vector<Policy>& launches,
                        const Gpu& gpu, const Job& job) {
  RankedPolicy fastest{launches.front(), HUGE_VAL};
  for (const auto& launch : launches) {
    if (const double time = kernel.time(launch, gpu, job); time < fastest.cost)
      fastest = {launch, time};
  }
  return fastest;
}

/// The model's errors are alike within a kind, so a search should hear of each kind early.
void mix_kinds(Ranking& ranking) {
  constexpr double handicap = 1.08;
  std::ranges::stable_sort(ranking, {}, &RankedPolicy::cost);
  std::map<std::array<int, 7>, int> earlier;
  for (auto& [p, cost] : ranking) {
    cost *= std::pow(
        handicap,
        earlier[{p.use_shmem + p.two_stages, std::min(p.strip_length, 1) + p.share_queue,
                 p.late_halos, p.share_partials, p.fused_steps, p.tile_size_x, p.start_early}]++);
  }
  std::ranges::stable_sort(ranking, {}, &RankedPolicy::cost);
}

class Ranker {
 public:
  Ranker(const Group& group, const Gpu& gpu, const Job& job)
      : group_(group), gpu_(gpu), job_(job) {}

  /// Each is judged by a few of its launches, which is enough to find those that deserve all.
  void hear(const Policy& policy) {
    const KernelCost kernel(group_, policy);
    const auto strips = with_each_strip(group_, policy, job_);
    std::vector<Policy> few;
    for (std::size_t i = 0; i < strips.size(); i += 1 + strips.size() / 3) few.push_back(strips[i]);
    const double time = fastest_of(kernel, few, gpu_, job_).cost;
    const double seconds = kernel.compile_seconds();
    for_first_call_.push_back({policy, time * compile_penalty(seconds, true)});
    for_search_.push_back({policy, time * compile_penalty(seconds, false)});
  }

  Ranking best(std::size_t count) {
    constexpr std::size_t finalists = 6;
    if (for_search_.empty()) return {};
    std::ranges::stable_sort(for_first_call_, {}, &RankedPolicy::cost);
    for_first_call_.resize(std::min(for_first_call_.size(), finalists));
    for (auto& finalist : for_first_call_) finalist = finished(finalist.policy, true);
    Ranking ranking{std::ranges::min(for_first_call_, {}, &RankedPolicy::cost)};
    if (count > 1) mix_kinds(for_search_);
    for (std::size_t i = 0; i < for_search_.size() && ranking.size() < count; ++i) {
      const auto next = finished(for_search_[i].policy, false);
      if (next.policy != ranking.front().policy) ranking.push_back(next);
    }
    return ranking;
  }

 private:
  /// With its best launch, and the best cap on its registers.
  RankedPolicy finished(const Policy& policy, bool is_awaited) const {
    Ranking capped;
    for (const auto& variant : with_each_cap(group_, policy, job_)) {
      const KernelCost kernel(group_, variant);
      capped.push_back(
          fastest_of(kernel, with_each_launch(group_, variant, gpu_, job_), gpu_, job_));
      capped.back().cost *= compile_penalty(kernel.compile_seconds(), is_awaited);
    }
    return std::ranges::min(capped, {}, &RankedPolicy::cost);
  }

  const Group& group_;
  const Gpu& gpu_;
  const Job& job_;
  Ranking for_first_call_;
  Ranking for_search_;
};

RankedPolicy for_a_first_call(const Group& group, const Policy& policy, const Gpu& gpu,
                              const Job& job) {
  const ScheduledGroup kernel{&group, policy};
  return {policy, estimated_time(kernel, gpu, job) *
                      compile_penalty(estimated_compile_seconds(kernel), true)};
}

Ranking ranking_of_wide(const Group& group, const Gpu& gpu, const Job& job, std::size_t count) {
  Ranking ranking;
  for (const auto& policy : wide_candidates(group, gpu, job))
    ranking.push_back(for_a_first_call(group, policy, gpu, job));
  std::ranges::stable_sort(ranking, {}, &RankedPolicy::cost);
  ranking.resize(std::min(ranking.size(), count));
  return ranking;
}

}  // namespace

std::vector<RankedPolicy> starting_policies(const Group& group, bool spreads_rows, const Gpu& gpu,
                                            const Job& job, std::size_t count) {
  if (group.term) return ranking_of_wide(group, gpu, job, count);
  Ranker ranker(group, gpu, job);
  for (const auto& policy : candidates_for(group, spreads_rows, gpu, job)) ranker.hear(policy);
  auto ranking = ranker.best(count);
  if (ranking.empty() && group.level_count() == 1 && !spreads_rows)
    ranking.push_back(for_a_first_call(group, fit(group, plain_policy, job), gpu, job));
  return ranking;
}

Policy with_best_strip(const Group& group, const Policy& policy, const Gpu& gpu, const Job& job) {
  return fastest_of(KernelCost(group, policy), with_each_strip(group, policy, job), gpu, job)
      .policy;
}

}  // namespace stenciltune::core
