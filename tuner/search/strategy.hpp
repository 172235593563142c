#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "space/space.hpp"

namespace stenciltune::core {

/// Decides what to try. It knows nothing of GPUs, kernels or budgets.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Up to `count` valid points that it has never proposed. None means that it is done, unless
  /// results are outstanding.
  virtual std::vector<Point> propose(std::size_t count) = 0;
  /// A proposed point's time, or none if it failed. Results come in any order.
  virtual void observe(const Point& /*point*/, std::optional<double> /*time_ms*/) {}
};

struct StrategySetup {
  const Space& space;
  std::uint64_t seed = 0;
  std::vector<Point> starts = {};  ///< Likely to be good, the likeliest first.
};

/// An empty name gives the default. Refuses an unknown one.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const StrategySetup& setup);

std::unique_ptr<Strategy> make_exhaustive_search(const StrategySetup& setup);
std::unique_ptr<Strategy> make_random_search(const StrategySetup& setup);
std::unique_ptr<Strategy> make_local_search(const StrategySetup& setup);

/// Hands out each valid point at most once.
class FreshPoints {
 public:
  FreshPoints(const Space& space, std::uint64_t seed) : space_(space), random_(seed) {}

  /// False if the point was taken before.
  bool take(const Point& point) { return taken_.insert(point).second; }
  bool is_taken(const Point& point) const { return taken_.contains(point); }
  /// Empty once there is none left.
  std::optional<Point> take_random();
  Random& random() { return random_; }

 private:
  const Space& space_;
  Random random_;
  std::set<Point> taken_;
  std::optional<std::vector<Point>> remaining_;  ///< Listed once sampling stops finding any.
};

}  // namespace stenciltune::core
