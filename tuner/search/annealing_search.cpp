#include <algorithm>
#include <cmath>

#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

/// Walks from neighbour to neighbour, and moves to a slower one less often as it cools. It knows
/// no budget, so it cools in cycles, each twice as long as the last.
class AnnealingSearch : public StepwiseStrategy {
 public:
  using StepwiseStrategy::StepwiseStrategy;

  void observe(const Point& point, std::optional<double> time_ms) override {
    if (++step_ == cycle_length_) {
      step_ = 0;
      cycle_length_ *= 2;
    }
    if (!time_ms || (current_ && !accepts(*time_ms))) return;
    current_ = point;
    current_ms_ = *time_ms;
    neighbours_.reset();
  }

 private:
  bool accepts(double time_ms) {
    // A temperature of 0.2 takes a point that is 20% slower about one time in e.
    constexpr double hottest = 0.2;
    constexpr double coldest = 0.005;
    const double progress = static_cast<double>(step_) / static_cast<double>(cycle_length_);
    const double temperature = hottest * std::pow(coldest / hottest, progress);
    return std::generate_canonical<double, 53>(points().random()) <
           std::pow(current_ms_ / time_ms, 1 / temperature);
  }

  std::optional<Point> take_next() override {
    if (!current_) return std::nullopt;
    if (!neighbours_) {
      neighbours_ = space().neighbours(*current_);
      std::shuffle(neighbours_->begin(), neighbours_->end(), points().random());
    }
    auto point = points().take_from(*neighbours_);
    if (!point) current_.reset();  // It goes on from the next result.
    return point;
  }

  std::optional<Point> current_;
  double current_ms_ = 0;
  std::optional<std::vector<Point>> neighbours_;
  std::uint64_t step_ = 0;
  std::uint64_t cycle_length_ = 64;
};

}  // namespace

std::unique_ptr<Strategy> make_annealing_search(const StrategySetup& setup) {
  return std::make_unique<AnnealingSearch>(setup);
}

}  // namespace stenciltune::core
