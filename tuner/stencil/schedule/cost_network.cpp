#include "stencil/schedule/cost_network.hpp"

#include <Eigen/Core>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace stenciltune::core {

CostNetwork::CostNetwork(const Json& weights)
    : output_(weights.at("output").get<std::vector<float>>()), bias_(weights.at("bias")) {
  for (const auto& row : weights.at("hidden"))
    hidden_.insert(hidden_.end(), row.begin(), row.end());
}

double CostNetwork::corrected(const Guess& guess) const {
  const auto units = std::ssize(output_);
  const auto features = std::ssize(guess.features);
  if (std::ssize(hidden_) != units * (features + 1))
    fail(ErrorKind::failed, "the cost model was fitted to other features");
  const Eigen::Map<const Eigen::MatrixXf> hidden(hidden_.data(), units, features + 1);
  const Eigen::Map<const Eigen::VectorXf> input(guess.features.data(), features);
  const Eigen::Map<const Eigen::ArrayXf> output(output_.data(), units);
  const Eigen::ArrayXf sums = hidden.leftCols(features) * input + hidden.col(features);
  return guess.rough * std::exp(bias_ + (output * sums / (1 + sums.abs())).sum());
}

}  // namespace stenciltune::core
