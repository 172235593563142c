#include "stencil/schedule/cuts.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/parallel.hpp"
#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/starting_points.hpp"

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

/// Schedules by their cost, in which each later choice for one cut counts a little more.
using Proposals = std::multimap<double, Schedule>;

class Proposer {
 public:
  Proposer(const Pipeline& pipeline, int form, const Gpu& gpu, const Job& job, Proposals& proposals)
      : pipeline_(pipeline), form_(form), gpu_(gpu), job_(job), proposals_(proposals) {}

  /// The cut that the cost model likes best, with the first, second and further starting policy of
  /// each of its groups.
  void add_best_cut(std::size_t count) {
    std::vector<const Group*> groups{&pipeline_.group(form_, 0, 1)};
    if (pipeline_.level_count(form_) > 1) {
      groups.clear();
      for (const auto& kernel : cheapest_cut(pieces()).second) groups.push_back(kernel.group);
    }
    add_cut(groups, false, groups.size() == 1 ? count : divide_up<std::size_t>(count, 3));
  }

  /// On a small image a streaming warp's walk sets the time, and these have none.
  void add_spread_rows(std::size_t count) {
    if (!is_brief(pipeline_.group(form_, 0, 1), job_)) return;
    if (const auto* volume = pipeline_.as_volume(form_)) add_cut({volume}, true, count);
  }

  /// Groups of one length, all with a starting policy of the first. Only those are points of the
  /// space, from which a strategy can go on.
  void add_even_cut(int length) {
    const auto& first = pipeline_.group(form_, 0, pipeline_.longest_group(form_, 0, length));
    for (auto [policy, own_cost] : policies_for(first, false, 2)) {
      policy.fused_levels = length;
      const auto schedule = schedule_for(pipeline_, {policy}, job_);
      double cost = 0;
      for (const auto& kernel : schedule) {
        const bool is_sound = is_modest(*kernel.group, kernel.policy) &&
                              obstacle_to(*kernel.group, kernel.policy, gpu_).empty();
        cost += is_sound ? estimated_time(kernel, gpu_, job_) : HUGE_VAL;
      }
      if (cost < HUGE_VAL) proposals_.emplace(cost, schedule);
    }
  }

  /// What an untuned job should run, of all that was added.
  const std::pair<double, Schedule>& first_pick() const { return first_pick_; }

 private:
  void add_cut(const std::vector<const Group*>& groups, bool spreads_rows, std::size_t count) {
    constexpr double handicap = 1.02;
    std::vector<std::vector<RankedPolicy>> rankings;
    rankings.reserve(groups.size());
    for (const auto* group : groups) rankings.push_back(policies_for(*group, spreads_rows, count));
    for (std::size_t rank = 0; rank < count && !rankings.front().empty(); ++rank) {
      std::pair<double, Schedule> proposal;
      for (std::size_t i = 0; i < groups.size(); ++i) {
        const auto& [policy, cost] = rankings[i][rank % rankings[i].size()];
        proposal.first += cost * std::pow(handicap, rank);
        proposal.second.push_back({groups[i], policy});
      }
      if (rank == 0 && proposal.first < first_pick_.first) first_pick_ = proposal;
      proposals_.insert(std::move(proposal));
    }
  }

  std::vector<RankedPolicy> policies_for(const Group& group, bool spreads_rows,
                                         std::size_t count) const {
    auto ranking =
        starting_policies(group, spreads_rows, gpu_, job_of(pipeline_, form_, group, job_), count);
    for (auto& ranked : ranking) ranked.policy = pipeline_.in_form(ranked.policy, form_);
    return ranking;
  }

  Pieces pieces() const {
    Pieces all(pipeline_.level_count(form_));
    parallel_for(all.size(), [&](std::size_t level) {
      const int first = static_cast<int>(level);
      for (int count = 1; count <= most_levels_tried && first + count <= std::ssize(all); ++count) {
        if (pipeline_.longest_group(form_, first, count) < count) break;
        const auto& group = pipeline_.group(form_, first, count);
        const auto best = policies_for(group, false, 1);
        if (best.empty()) break;
        all[first].push_back({{&group, best.front().policy}, best.front().cost});
      }
    });
    return all;
  }

  const Pipeline& pipeline_;
  int form_;
  const Gpu& gpu_;
  const Job& job_;
  Proposals& proposals_;
  std::pair<double, Schedule> first_pick_{HUGE_VAL, {}};
};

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

std::vector<Schedule> starting_schedules(const Pipeline& pipeline, const Gpu& gpu, const Job& job,
                                         std::size_t most) {
  Proposals proposals;
  std::pair<double, Schedule> first{HUGE_VAL, {}};
  for (int form = 0; form < pipeline.form_count(); ++form) {
    Proposer proposer(pipeline, form, gpu, job, proposals);
    proposer.add_best_cut(most);
    proposer.add_spread_rows(most);
    for (const int length :
         pipeline.has_cuts() && most > 1 ? even_cuts(pipeline) : std::vector<int>{})
      proposer.add_even_cut(length);
    if (proposer.first_pick().first < first.first) first = proposer.first_pick();
  }
  std::vector<Schedule> schedules{first.second};
  for (const auto& [cost, schedule] : proposals) {
    if (schedules.size() < most && std::ranges::count(schedules, schedule) == 0)
      schedules.push_back(schedule);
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
