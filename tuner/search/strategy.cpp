#include "search/strategy.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace stenciltune::core {
namespace {

using Factory = std::unique_ptr<Strategy> (*)(const StrategySetup&);

constexpr Names<Factory, 3> strategies{{
    {"local", make_local_search},
    {"random", make_random_search},
    {"exhaustive", make_exhaustive_search},
}};

}  // namespace

std::unique_ptr<Strategy> make_strategy(std::string_view name, const StrategySetup& setup) {
  return (name.empty() ? strategies[0].second : parse_name(strategies, name, "strategy"))(setup);
}

std::optional<Point> FreshPoints::take_random() {
  constexpr int max_repeats = 20;
  for (int attempt = 0; !remaining_ && attempt < max_repeats; ++attempt) {
    auto point = space_.sample(random_);
    if (!point) break;
    if (take(*point)) return point;
  }
  if (!remaining_) {
    remaining_.emplace();
    space_.for_each([&](const Point& point) {
      if (!is_taken(point)) remaining_->push_back(point);
      return true;
    });
    std::shuffle(remaining_->begin(), remaining_->end(), random_);
  }
  for (; !remaining_->empty(); remaining_->pop_back()) {
    if (take(remaining_->back())) return remaining_->back();
  }
  return std::nullopt;
}

}  // namespace stenciltune::core
