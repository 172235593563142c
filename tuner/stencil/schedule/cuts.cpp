#include "stencil/schedule/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/program_policies.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/starting_points.hpp"
#include "stencil/schedule/wide_policies.hpp"

namespace stenciltune::core {
namespace {

/// Longer groups gain little, and take long to compile.
constexpr int most_levels_tried = 12;

struct Piece {
  ScheduledGroup kernel;
  double time;
};
/// The kernels that can start at each level.
using Pieces = std::vector<std::vector<Piece>>;

/// The cheapest way through all levels. Empty if there is none.
std::pair<double, Schedule> cheapest_cut(const Pieces& pieces) {
  std::vector<std::pair<double, const Piece*>> from(pieces.size() + 1, {HUGE_VAL, nullptr});
  from.back().first = 0;
  for (auto level = pieces.size(); level-- > 0;) {
    for (const auto& piece : pieces[level]) {
      const double time = piece.time + from[level + piece.kernel.group->level_count()].first;
      if (time < from[level].first) from[level] = {time, &piece};
    }
  }
  Schedule schedule;
  for (std::size_t level = 0; from[level].second != nullptr;
       level += schedule.back().group->level_count())
    schedule.push_back(from[level].second->kernel);
  return {from.front().first, schedule};
}

class Proposer {
 public:
  Proposer(const Pipeline& pipeline, int form, const Gpu& gpu, const Job& job)
      : pipeline_(pipeline), form_(form), gpu_(gpu), job_(job) {}

  /// The cut that the cost model likes best, with the first, second and further starting policy of
  /// each of its groups.
  std::vector<Schedule> best_cut() const {
    const auto cut = cheapest_cut(pieces()).second;
    std::vector<Schedule> schedules;
    for (std::size_t index = 0; index < cut.size(); ++index) {
      const auto policies = policies_for(*cut[index].group);
      if (index == 0)
        schedules.resize(cut.size() == 1 ? std::min<std::size_t>(policies.size(), 10) : 4, cut);
      for (std::size_t rank = 0; rank < schedules.size(); ++rank)
        schedules[rank][index].policy = policies[rank % policies.size()];
    }
    return schedules;
  }

  /// Groups of one length, all with a starting policy of the first.
  std::vector<Schedule> even_cut(int length) const {
    auto policies =
        policies_for(pipeline_.group(form_, 0, pipeline_.longest_group(form_, 0, length)));
    policies.resize(std::min<std::size_t>(policies.size(), 2));
    std::vector<Schedule> schedules;
    for (auto policy : policies) {
      policy.fused_levels = length;
      auto schedule = schedule_for(pipeline_, {policy}, job_);
      const auto is_sound = [&](const ScheduledGroup& kernel) {
        return is_modest(*kernel.group, kernel.policy);
      };
      if (std::all_of(schedule.begin(), schedule.end(), is_sound) &&
          obstacle_to(schedule, gpu_).empty())
        schedules.push_back(std::move(schedule));
    }
    return schedules;
  }

 private:
  std::vector<Policy> policies_for(const Group& group) const {
    const auto job = job_of(pipeline_, form_, group, job_);
    auto policies =
        group.term ? wide_policies(group, gpu_, job) : ranked_policies(group, gpu_, job);
    if (policies.empty() && group.level_count() == 1)
      policies = starting_policies(group, gpu_, job);
    for (auto& policy : policies) policy = pipeline_.in_form(policy, form_);
    return policies;
  }

  Pieces pieces() const {
    Pieces all(pipeline_.level_count(form_));
    for (int first = 0; first < std::ssize(all); ++first) {
      for (int count = 1; count <= most_levels_tried && first + count <= std::ssize(all); ++count) {
        if (pipeline_.longest_group(form_, first, count) < count) break;
        const auto& group = pipeline_.group(form_, first, count);
        const auto policies = policies_for(group);
        if (policies.empty()) break;
        const ScheduledGroup kernel{&group, policies.front()};
        all[first].push_back({kernel, estimated_time(kernel, job_)});
      }
    }
    return all;
  }

  const Pipeline& pipeline_;
  int form_;
  const Gpu& gpu_;
  const Job& job_;
};

/// On a small image a streaming warp's walk sets the time, and these have none.
std::vector<Schedule> with_rows_spread(const Pipeline& pipeline, const Gpu& gpu, const Job& job) {
  constexpr double least_owned_share = 0.25;
  const auto& first = pipeline.group(0, 0, 1);
  std::vector<Schedule> schedules;
  if (first.stencil.dimensions == 3 || !is_brief(first, job)) return schedules;
  for (const int steps : {12, 8, 16, 6, 4, 2}) {
    for (const auto& [warps, rows] : {std::pair{16, 3}, {8, 6}, {16, 2}, {8, 4}}) {
      const Policy wished{.block_size_x = warp_size,
                          .block_size_y = warps,
                          .tile_size_x = std::max(2, full_width_tile(first.stencil, false) / 2),
                          .load_bytes = full_alignment,
                          .store_bytes = full_alignment,
                          .tile_size_y = rows,
                          .fused_steps = steps,
                          .pack_lanes = 1,
                          .start_early = 1,
                          .spread_rows = 1,
                          .fused_levels = pipeline.level_count(0)};
      auto schedule = schedule_for(pipeline, {wished}, job);
      const auto& [group, policy] = schedule.front();
      const auto tiling = tiling_of(*group, policy);
      if (policy.spread_rows != 0 && steps <= job.steps && schedules.size() < 10 &&
          tiling.owning_lanes() * tiling.owned_rows() >=
              least_owned_share * policy.threads() * rows &&
          is_modest(*group, policy) && obstacle_to(schedule, gpu).empty())
        schedules.push_back(std::move(schedule));
    }
  }
  return schedules;
}

}  // namespace

std::vector<int> even_cuts(const Pipeline& pipeline) {
  std::set<int> lengths;
  for (int form = 0; form < pipeline.form_count(); ++form) {
    const int levels = pipeline.level_count(form);
    for (int groups = divide_up(levels, most_levels_tried); groups <= levels; ++groups)
      lengths.insert(divide_up(levels, groups));
  }
  return {lengths.begin(), lengths.end()};
}

std::vector<Schedule> starting_schedules(const Pipeline& pipeline, const Gpu& gpu, const Job& job) {
  auto schedules = with_rows_spread(pipeline, gpu, job);
  if (!pipeline.has_cuts()) {
    const auto& group = pipeline.group(0, 0, 1);
    for (const auto& policy : starting_policies(group, gpu, job))
      schedules.push_back({{&group, policy}});
    return schedules;
  }
  // The best of each cut come before the runners-up of any.
  std::multimap<std::pair<std::size_t, double>, Schedule> ranked;
  const auto add = [&](const std::vector<Schedule>& of_cut, bool is_best_cut) {
    for (std::size_t rank = 0; rank < of_cut.size(); ++rank) {
      const auto round = is_best_cut ? divide_up<std::size_t>(rank, 2) : 2 * rank + 1;
      ranked.emplace(std::pair(round, estimated_time(of_cut[rank], job)), of_cut[rank]);
    }
  };
  for (int form = 0; form < pipeline.form_count(); ++form) {
    const Proposer proposer(pipeline, form, gpu, job);
    add(proposer.best_cut(), true);
    for (const int length : even_cuts(pipeline)) add(proposer.even_cut(length), false);
  }
  for (auto& [rank, schedule] : ranked) {
    if (std::count(schedules.begin(), schedules.end(), schedule) == 0)
      schedules.push_back(std::move(schedule));
  }
  return schedules;
}

Schedule fastest_mix(const Pipeline& pipeline, const std::vector<TimedSchedule>& timed) {
  std::pair<double, Schedule> fastest{HUGE_VAL, {}};
  for (int form = 0; form < pipeline.form_count(); ++form) {
    Pieces pieces(pipeline.level_count(form));
    for (const auto& [schedule, times] : timed) {
      if (pipeline.form_of(schedule.front().policy) != form) continue;
      for (std::size_t i = 0, level = 0; i < schedule.size();
           level += schedule[i++].group->level_count())
        pieces[level].push_back({schedule[i], times.at(i)});
    }
    if (auto cut = cheapest_cut(pieces); cut.first < fastest.first) fastest = std::move(cut);
  }
  return fastest.second;
}

}  // namespace stenciltune::core
