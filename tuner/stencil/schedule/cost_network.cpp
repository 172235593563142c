#include "stencil/schedule/cost_network.hpp"

#include <Eigen/Core>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace stenciltune::core {
namespace {

std::vector<float> flattened(const Json& rows) {
  std::vector<float> weights;
  for (const auto& row : rows) weights.insert(weights.end(), row.begin(), row.end());
  return weights;
}

Eigen::ArrayXf through_layer(const std::vector<float>& layer,
                             const Eigen::Ref<const Eigen::VectorXf>& inputs) {
  const auto count = inputs.size();
  const Eigen::Map<const Eigen::MatrixXf> weights(layer.data(), std::ssize(layer) / (count + 1),
                                                  count + 1);
  return weights.leftCols(count) * inputs + weights.col(count);
}

}  // namespace

CostNetwork::CostNetwork(const Json& weights)
    : features_(weights.at("hidden").size() - 1),
      parts_(weights.at("output").front().size()),
      hidden_(flattened(weights.at("hidden"))),
      output_(flattened(weights.at("output"))) {}

double CostNetwork::corrected(const Guess& guess) const {
  constexpr float most_logarithm = 2;
  if (guess.features.size() != features_ || guess.parts.size() != parts_)
    fail(ErrorKind::failed, "the cost model was fitted to other features");
  const auto sums = through_layer(
      hidden_, Eigen::VectorXf::Map(guess.features.data(), std::ssize(guess.features)));
  const auto logarithms = through_layer(output_, (sums * sums.logistic()).matrix());
  const auto parts = Eigen::ArrayXd::Map(guess.parts.data(), std::ssize(guess.parts));
  return (parts * logarithms.max(-most_logarithm).min(most_logarithm).cast<double>().exp())
      .matrix()
      .norm();
}

}  // namespace stenciltune::core
