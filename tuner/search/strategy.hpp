#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "space/sampler.hpp"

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
std::unique_ptr<Strategy> make_genetic_search(const StrategySetup& setup);
std::unique_ptr<Strategy> make_annealing_search(const StrategySetup& setup);
std::unique_ptr<Strategy> make_model_search(const StrategySetup& setup);

/// Each value from either parent, and about one changed at random. It need not be valid.
Point offspring(const Space& space, const Point& mother, const Point& father, Random& random);

/// Hands out each valid point at most once.
class FreshPoints {
 public:
  FreshPoints(const Space& space, std::uint64_t seed)
      : space_(space), sampler_(space), random_(seed) {}

  /// False if the point was taken before.
  bool take(const Point& point) { return taken_.insert(point).second; }
  bool is_taken(const Point& point) const { return taken_.contains(point); }
  /// The last one in `stack` that was not taken before. Those after it are dropped.
  std::optional<Point> take_from(std::vector<Point>& stack);
  /// Empty once there is none left.
  std::optional<Point> take_random();
  Random& random() { return random_; }

 private:
  const Space& space_;
  Sampler sampler_;
  Random random_;
  std::set<Point> taken_;
  std::optional<std::vector<Point>> remaining_;  ///< Listed once sampling stops finding any.
};

/// A strategy that proposes the starting points, then points of its own, and a random one whenever
/// it has none. So it goes on until the space is used up.
class StepwiseStrategy : public Strategy {
 public:
  explicit StepwiseStrategy(const StrategySetup& setup)
      : space_(setup.space),
        points_(setup.space, setup.seed),
        starts_(setup.starts.rbegin(), setup.starts.rend()) {}

  std::vector<Point> propose(std::size_t count) override;

 protected:
  /// A point that it has just taken from `points()`.
  virtual std::optional<Point> take_next() = 0;

  const Space& space() const { return space_; }
  FreshPoints& points() { return points_; }

 private:
  const Space& space_;
  FreshPoints points_;
  std::vector<Point> starts_;
};

}  // namespace stenciltune::core
