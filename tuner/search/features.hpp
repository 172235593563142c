#pragma once

#include <vector>

#include "space/space.hpp"

namespace stenciltune::core {

/// The ways in which two points can be alike. Of each parameter: its rank, its logarithm, whether
/// it is a power of two, and whether it is the same. Of parameters that are the axes of one shape,
/// such as `block_size_x` and `block_size_y`: the logarithm of their product.
///
/// Two values of a feature are at their farthest once they differ by 1.
class Features {
 public:
  explicit Features(const Space& space);

  std::size_t count() const { return features_.size(); }
  /// The first feature of each point, then the second of each, and so on.
  std::vector<float> of(const std::vector<Point>& points) const;
  /// How much each is expected to count, before there is data. The shares add up to 1.
  std::vector<float> shares() const;

 private:
  struct Term {
    std::size_t parameter;
    std::vector<float> by_value;
  };
  struct Feature {
    std::vector<Term> terms;  ///< It is their sum.
    float share;
  };

  void add_parameter(std::size_t index, const Parameter& parameter);
  void add_shapes(const Space& space);

  std::vector<Feature> features_;
};

}  // namespace stenciltune::core
