#include "search/strategy.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

using Factory = std::unique_ptr<Strategy> (*)(const StrategySetup&);

/// Each is followed by the names that Kernel Tuner and KTT have for it, or for its nearest kin.
constexpr auto strategies = std::to_array<std::pair<std::string_view, Factory>>({
    {"model", make_model_search},
    {"bayes_opt", make_model_search},
    {"skopt", make_model_search},
    {"profilebased", make_model_search},
    {"pyatf_strategies", make_model_search},
    {"exhaustive", make_exhaustive_search},
    {"brute_force", make_exhaustive_search},
    {"deterministic", make_exhaustive_search},
    {"random", make_random_search},
    {"random_sample", make_random_search},
    {"genetic", make_genetic_search},
    {"genetic_algorithm", make_genetic_search},
    {"diff_evo", make_genetic_search},
    {"pso", make_genetic_search},
    {"firefly_algorithm", make_genetic_search},
    {"adaptive_tabu_greywolf", make_genetic_search},
    {"nsga2", make_genetic_search},
    {"nsga3", make_genetic_search},
    {"annealing", make_annealing_search},
    {"simulated_annealing", make_annealing_search},
    {"dual_annealing", make_annealing_search},
    {"basinhopping", make_annealing_search},
    {"mcmc", make_annealing_search},
    {"local", make_local_search},
    {"minimize", make_local_search},
    {"mls", make_local_search},
    {"greedy_mls", make_local_search},
    {"ordered_greedy_mls", make_local_search},
    {"greedy_ils", make_local_search},
    {"hybrid_vndx", make_local_search},
});

}  // namespace

std::unique_ptr<Strategy> make_strategy(std::string_view name, const StrategySetup& setup) {
  return (name.empty() ? strategies[0].second : parse_name(strategies, name, "strategy"))(setup);
}

std::vector<Point> StepwiseStrategy::propose(std::size_t count) {
  std::vector<Point> batch;
  while (batch.size() < count) {
    auto point = points_.take_from(starts_);
    if (!point) point = take_next();
    if (!point) point = points_.take_random();
    if (!point) break;
    batch.push_back(std::move(*point));
  }
  return batch;
}

std::optional<Point> FreshPoints::take_from(std::vector<Point>& stack) {
  for (; !stack.empty(); stack.pop_back()) {
    if (take(stack.back())) return stack.back();
  }
  return std::nullopt;
}

std::optional<Point> FreshPoints::take_random() {
  constexpr int max_repeats = 20;
  for (int attempt = 0; !remaining_ && attempt < max_repeats; ++attempt) {
    auto point = sampler_.sample(random_);
    if (!point || take(*point)) return point;
  }
  if (!remaining_) {
    remaining_.emplace();
    space_.for_each([&](const Point& point) {
      if (!is_taken(point)) remaining_->push_back(point);
      return true;
    });
    std::shuffle(remaining_->begin(), remaining_->end(), random_);
  }
  return take_from(*remaining_);
}

}  // namespace stenciltune::core
