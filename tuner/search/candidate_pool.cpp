#include "search/candidate_pool.hpp"

#include <algorithm>
#include <bit>

namespace stenciltune::core {
namespace {

int round_values_in(const Point& point, const Space& space) {
  int count = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto* value = std::get_if<std::int64_t>(&space.parameters[i].values[point[i]]);
    if (value != nullptr && std::popcount(static_cast<std::uint64_t>(*value)) <= 1) ++count;
  }
  return count;
}

}  // namespace

std::vector<Point> CandidatePool::gather(const std::vector<Point>& leaders,
                                         std::vector<Point> promising) {
  constexpr std::size_t centres = 4;
  constexpr std::size_t neighbours_a_centre = 200;
  constexpr int children = 300;
  constexpr int samples = 200;
  constexpr int max_sampling_attempts = 3000;
  auto& random = points_.random();
  const auto any_leader = [&]() -> const Point& { return leaders[random() % leaders.size()]; };

  auto pool = std::move(promising);
  const auto add_neighbours = [&](const Point& centre) {
    const auto& neighbours = neighbours_of(centre);
    std::sample(neighbours.begin(), neighbours.end(), std::back_inserter(pool), neighbours_a_centre,
                random);
  };
  if (!pool.empty()) add_neighbours(pool[0]);
  for (std::size_t i = 0; i < std::min(centres, leaders.size()); ++i) add_neighbours(leaders[i]);
  add_neighbours(any_leader());
  for (int i = 0; i < children; ++i) {
    const auto& mother = any_leader();
    auto child = offspring(space_, mother, any_leader(), random);
    if (!points_.is_taken(child) && space_.contains(child)) pool.push_back(std::move(child));
  }
  const auto last_attempt = sampler_.attempts() + max_sampling_attempts;
  for (int i = 0; i < samples && sampler_.attempts() < last_attempt; ++i) {
    if (auto point = sampler_.sample(random)) pool.push_back(std::move(*point));
  }

  std::erase_if(pool, [&](const Point& point) { return points_.is_taken(point); });
  std::sort(pool.begin(), pool.end());
  pool.erase(std::unique(pool.begin(), pool.end()), pool.end());
  return pool;
}

std::optional<Point> CandidatePool::take_neighbour(const Point& centre) {
  return points_.take_from(neighbours_of(centre));
}

std::optional<Point> CandidatePool::take_round_point() {
  constexpr int draws = 8;
  std::optional<Point> roundest;
  for (int draw = 0; draw < draws; ++draw) {
    auto point = sampler_.sample(points_.random());
    if (!point || points_.is_taken(*point)) continue;
    if (!roundest || round_values_in(*point, space_) > round_values_in(*roundest, space_))
      roundest = std::move(point);
  }
  if (roundest) points_.take(*roundest);
  return roundest;
}

std::vector<Point>& CandidatePool::neighbours_of(const Point& centre) {
  const auto [entry, is_new] = neighbours_.try_emplace(centre);
  auto& neighbours = entry->second;
  if (is_new) {
    neighbours = space_.neighbours(centre);
    std::shuffle(neighbours.begin(), neighbours.end(), points_.random());
  }
  return neighbours;
}

}  // namespace stenciltune::core
