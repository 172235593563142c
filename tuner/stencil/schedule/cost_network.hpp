#pragma once

#include <vector>

#include "base/json.hpp"
#include "stencil/schedule/cost_features.hpp"

namespace stenciltune::core {

/// One hidden layer of bounded units, so that it cannot stray far from a formula where it has seen
/// no trials. `bench/cost_model/fit.py` makes its weights.
class CostNetwork {
 public:
  explicit CostNetwork(const Json& weights);

  double corrected(const Guess& guess) const;

 private:
  std::vector<float> hidden_;  ///< By feature, then by unit. The units' biases are last.
  std::vector<float> output_;
  double bias_;
};

}  // namespace stenciltune::core
