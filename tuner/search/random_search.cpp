#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

class RandomSearch : public Strategy {
 public:
  explicit RandomSearch(const StrategySetup& setup) : points_(setup.space, setup.seed) {}

  std::vector<Point> propose(std::size_t count) override {
    std::vector<Point> batch;
    while (batch.size() < count) {
      const auto point = points_.take_random();
      if (!point) break;
      batch.push_back(*point);
    }
    return batch;
  }

 private:
  FreshPoints points_;
};

}  // namespace

std::unique_ptr<Strategy> make_random_search(const StrategySetup& setup) {
  return std::make_unique<RandomSearch>(setup);
}

}  // namespace stenciltune::core
