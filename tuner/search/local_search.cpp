#include <algorithm>
#include <map>

#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

/// Tries the starting points, and then the neighbours of the fastest point that has any left.
/// Now and then it takes a slower point's instead, which may lie on another hill.
class LocalSearch : public Strategy {
 public:
  explicit LocalSearch(const StrategySetup& setup)
      : space_(setup.space),
        points_(setup.space, setup.seed),
        starts_(setup.starts.rbegin(), setup.starts.rend()) {}

  std::vector<Point> propose(std::size_t count) override {
    std::vector<Point> batch;
    while (batch.size() < count) {
      auto point = take_from(starts_);
      if (!point) point = take_neighbour();
      if (!point) point = points_.take_random();
      if (!point) break;
      batch.push_back(*point);
    }
    return batch;
  }

  void observe(const Point& point, std::optional<double> time_ms) override {
    if (time_ms) frontier_.emplace(*time_ms, Centre{point, {}});
  }

 private:
  struct Centre {
    Point point;
    std::optional<std::vector<Point>> neighbours;
  };

  std::optional<Point> take_from(std::vector<Point>& stack) {
    for (; !stack.empty(); stack.pop_back()) {
      if (points_.take(stack.back())) return stack.back();
    }
    return std::nullopt;
  }

  std::optional<Point> take_neighbour() {
    auto& random = points_.random();
    while (!frontier_.empty()) {
      const bool strays = random() % 4 == 0;
      const auto entry = std::next(
          frontier_.begin(), strays ? static_cast<int>(random() % (frontier_.size() / 3 + 1)) : 0);
      auto& centre = entry->second;
      if (!centre.neighbours) {
        centre.neighbours = space_.neighbours(centre.point);
        std::shuffle(centre.neighbours->begin(), centre.neighbours->end(), random);
      }
      if (auto point = take_from(*centre.neighbours)) return point;
      frontier_.erase(entry);
    }
    return std::nullopt;
  }

  const Space& space_;
  FreshPoints points_;
  std::vector<Point> starts_;
  std::multimap<double, Centre> frontier_;
};

}  // namespace

std::unique_ptr<Strategy> make_local_search(const StrategySetup& setup) {
  return std::make_unique<LocalSearch>(setup);
}

}  // namespace stenciltune::core
