#include "search/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "space/count.hpp"

namespace stenciltune::core {
namespace {

std::uint64_t candidate_limit(const Space& space, const Budget& budget) {
  auto limit = budget.candidates.value_or(std::numeric_limits<std::uint64_t>::max());
  if (budget.fraction) {
    const double share = std::ceil(count_valid(space).count * *budget.fraction);
    if (share < static_cast<double>(limit)) limit = static_cast<std::uint64_t>(share);
  }
  return limit;
}

}  // namespace

void run_search(const Search& search) {
  constexpr double forever = std::numeric_limits<double>::infinity();
  const Deadline deadline(search.budget.seconds.value_or(forever), search.stop);
  const Deadline never(forever, search.stop);
  auto candidates_left = candidate_limit(search.space, search.budget);
  std::map<Configuration, std::optional<Point>> under_way;
  bool has_correct = false;
  std::optional<Configuration> first;

  const auto hear = [&](const std::optional<Point>& point, const Trial& trial, bool was_known) {
    has_correct = has_correct || trial.verdict.is_correct();
    if (point) {
      search.strategy.observe(
          *point, trial.verdict.is_correct() ? std::optional(trial.timing.time_ms) : std::nullopt);
    }
    search.on_trial(trial, was_known);
  };
  // False if there is no time for it.
  const auto start = [&](Configuration configuration, const std::optional<Point>& point) {
    const auto known = search.known.find(configuration);
    const bool is_needed = !first || (!has_correct && under_way.empty());
    if (known == search.known.end() && !is_needed && search.budget.seconds &&
        !search.runner.has_time_for(configuration, deadline.seconds_left()))
      return false;
    --candidates_left;
    if (!first) first = configuration;
    if (known != search.known.end()) {
      hear(point, known->second, true);
    } else {
      search.runner.submit(configuration);
      under_way.emplace(std::move(configuration), point);
    }
    return true;
  };
  const auto top_up = [&] {
    std::size_t passed_over = 0;
    while (under_way.size() + passed_over < search.runner.capacity() && candidates_left > 0) {
      const auto batch = search.strategy.propose(
          std::min(search.runner.capacity() - under_way.size() - passed_over, candidates_left));
      for (const auto& point : batch)
        passed_over += start(search.space.configuration(point), point) ? 0 : 1;
      if (batch.empty() || deadline.passed()) return;
    }
  };

  for (const auto& extra : search.extras) {
    if (candidates_left > 0) start(extra, std::nullopt);
  }
  top_up();
  while (!under_way.empty()) {
    const bool may_end = has_correct && !under_way.contains(*first);
    const auto trial = search.runner.next(may_end ? deadline : never);
    if (!trial) return;
    hear(under_way.extract(trial->configuration).mapped(), *trial, false);
    if (!deadline.passed()) top_up();
  }
}

}  // namespace stenciltune::core
