#include "tuning/imported_starts.hpp"

#include <algorithm>
#include <map>

namespace stenciltune::core {
namespace {

bool has_parameters_of(const Configuration& configuration, const Space& space) {
  return configuration.size() == space.parameters.size() &&
         std::all_of(
             space.parameters.begin(), space.parameters.end(),
             [&](const Parameter& parameter) { return configuration.contains(parameter.name); });
}

}  // namespace

std::vector<Point> imported_starts(const Store& store, const Space& space,
                                   const std::string& excluded) {
  constexpr std::size_t max_starts = 12;
  std::multimap<std::size_t, Point> by_place;
  for (const auto& [record, winner] : store.winners()) {
    if (record.origin != Origin::imported || record.problem.code_version == excluded ||
        !has_parameters_of(winner.configuration, space))
      continue;
    std::multimap<double, Configuration> by_time;
    for (auto& trial : store.trials(record)) {
      if (trial.verdict.is_correct())
        by_time.emplace(trial.timing.time_ms, std::move(trial.configuration));
    }
    std::size_t place = 0;
    for (auto next = by_time.begin(); next != by_time.end() && place < max_starts / 2; ++next) {
      if (const auto point = space.locate(next->second)) by_place.emplace(place++, *point);
    }
  }
  std::vector<Point> starts;
  for (const auto& [place, point] : by_place) {
    if (starts.size() < max_starts) starts.push_back(point);
  }
  return starts;
}

}  // namespace stenciltune::core
