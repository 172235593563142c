#pragma once

#include <map>

#include "search/strategy.hpp"

namespace stenciltune::core {

/// Finds untried points for a model to choose from, with no listing of the space. Its work for
/// each call is bounded.
class CandidatePool {
 public:
  CandidatePool(const Space& space, FreshPoints& points)
      : space_(space), points_(points), sampler_(space) {}

  /// Neighbours and offspring of the `leaders`, which are in order of speed, random points, and
  /// the `promising` ones that an earlier batch left out.
  std::vector<Point> gather(const std::vector<Point>& leaders, std::vector<Point> promising);

  /// Takes one at random. Empty once all are taken.
  std::optional<Point> take_neighbour(const Point& centre);
  /// Takes, of a few random points, the one with the most values that are 0 or a power of two,
  /// since warps, sectors and most image sizes are powers of two.
  std::optional<Point> take_round_point();

 private:
  /// Remembered, since a stencil's take long to find.
  std::vector<Point>& neighbours_of(const Point& centre);

  const Space& space_;
  FreshPoints& points_;
  Sampler sampler_;
  std::map<Point, std::vector<Point>> neighbours_;
};

}  // namespace stenciltune::core
