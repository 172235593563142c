#include <algorithm>
#include <map>

#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

/// The population is the fastest points so far. It has no generations, so no result is waited for.
class GeneticSearch : public StepwiseStrategy {
 public:
  using StepwiseStrategy::StepwiseStrategy;

  void observe(const Point& point, std::optional<double> time_ms) override {
    if (time_ms) population_.emplace(*time_ms, point);
    if (population_.size() > population_size) population_.erase(std::prev(population_.end()));
  }

 private:
  static constexpr std::size_t population_size = 16;

  std::optional<Point> take_next() override {
    constexpr int max_attempts = 100;
    if (population_.size() < population_size) return std::nullopt;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
      const auto& mother = tournament();
      auto child = offspring(space(), mother, tournament(), points().random());
      if (space().contains(child) && points().take(child)) return child;
    }
    return std::nullopt;
  }

  const Point& tournament() {
    auto& random = points().random();
    const auto place = std::min({random() % population_size, random() % population_size});
    return std::next(population_.begin(), static_cast<int>(place))->second;
  }

  std::multimap<double, Point> population_;
};

}  // namespace

Point offspring(const Space& space, const Point& mother, const Point& father, Random& random) {
  auto child = mother;
  for (std::size_t i = 0; i < child.size(); ++i) {
    if (random() % 2 == 0) child[i] = father[i];
    if (random() % child.size() == 0) child[i] = random() % space.parameters[i].values.size();
  }
  return child;
}

std::unique_ptr<Strategy> make_genetic_search(const StrategySetup& setup) {
  return std::make_unique<GeneticSearch>(setup);
}

}  // namespace stenciltune::core
