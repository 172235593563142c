#include <algorithm>
#include <map>

#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

/// Tries the starting points, and then the neighbours of the fastest point that has any left.
/// Now and then it takes a slower point's instead, which may lie on another hill.
class LocalSearch : public StepwiseStrategy {
 public:
  using StepwiseStrategy::StepwiseStrategy;

  void observe(const Point& point, std::optional<double> time_ms) override {
    if (time_ms) frontier_.emplace(*time_ms, Centre{point, {}});
  }

 private:
  struct Centre {
    Point point;
    std::optional<std::vector<Point>> neighbours;
  };

  std::optional<Point> take_next() override {
    auto& random = points().random();
    while (!frontier_.empty()) {
      const bool strays = random() % 4 == 0;
      const auto entry = std::next(
          frontier_.begin(), strays ? static_cast<int>(random() % (frontier_.size() / 3 + 1)) : 0);
      auto& centre = entry->second;
      if (!centre.neighbours) {
        centre.neighbours = space().neighbours(centre.point);
        std::shuffle(centre.neighbours->begin(), centre.neighbours->end(), random);
      }
      if (auto point = points().take_from(*centre.neighbours)) return point;
      frontier_.erase(entry);
    }
    return std::nullopt;
  }

  std::multimap<double, Centre> frontier_;
};

}  // namespace

std::unique_ptr<Strategy> make_local_search(const StrategySetup& setup) {
  return std::make_unique<LocalSearch>(setup);
}

}  // namespace stenciltune::core
