#pragma once

#include <vector>

#include "base/json.hpp"
#include "stencil/schedule/cost_features.hpp"

namespace stenciltune::core {

/// One hidden layer, which gives a factor for each part of a guess. Those are bounded, so that it
/// cannot stray far from the formulas where it has seen no trials. `bench/cost_model/fit.py` makes
/// its weights.
class CostNetwork {
 public:
  explicit CostNetwork(const Json& weights);

  double corrected(const Guess& guess) const;

 private:
  std::size_t features_;
  std::size_t parts_;
  // Each by input, then by output. The biases are the last input.
  std::vector<float> hidden_;
  std::vector<float> output_;
};

}  // namespace stenciltune::core
