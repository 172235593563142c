#pragma once

#include "space/part.hpp"

namespace stenciltune::core {

/// Draws valid points from a space of any size, one independent part at a time. They are equally
/// likely, unless a part is both too sparse to hit by chance and too large to list.
class Sampler {
 public:
  explicit Sampler(const Space& space);

  /// Empty if it can find no valid point.
  std::optional<Point> sample(Random& random);
  /// The combinations that it has tried so far, as a measure of its work.
  std::uint64_t attempts() const { return attempts_; }

 private:
  enum class Method { draw, pick_from_list, descend };
  struct Source {
    Part part;
    Method method = Method::draw;
    std::vector<Point> list = {};
  };

  bool fill(Source& source, Point& point, Random& random);

  const Space& space_;
  std::vector<Source> sources_;
  std::uint64_t attempts_ = 0;
  bool has_failed_ = false;
};

}  // namespace stenciltune::core
