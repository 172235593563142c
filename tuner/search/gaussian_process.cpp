#include "search/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

namespace stenciltune::core {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

/// The variance of the unknown mean, which every covariance includes.
constexpr float mean_variance = 1;
/// Keeps a matrix of floats positive definite.
constexpr float least_noise = 1e-3F;

template <class Values>
auto squared_gaps(const Values& values, float from) {
  return (values.array() - from).square().min(1.0F);
}

}  // namespace

struct GaussianProcess::State {
  Index feature_count;
  /// The logarithms of each feature's weight, then of the signal's and the noise's variance.
  ArrayXf settings;
  ArrayXf prior;  ///< The settings' expected values, each give or take 1.
  ArrayXf momentum;
  ArrayXf gradient_scale;

  MatrixXf points = {};
  VectorXf scores = {};
  MatrixXf factor = {};  ///< Cholesky's, of the points' covariance, in the lower triangle.

  MatrixXf candidates = {};
  MatrixXf projections = {};  ///< Row i: the part of candidate i that the points explain.
  std::vector<VectorXf> supposed = {};
  VectorXf means = {};
  VectorXf variances = {};
  float highest = 0;

  float signal() const { return std::exp(settings[feature_count]); }
  float noise() const { return least_noise + std::exp(settings[feature_count + 1]); }

  MatrixXf table(const std::vector<float>& values) const {
    return Eigen::Map<const MatrixXf>(
        values.data(), static_cast<Index>(values.size()) / feature_count, feature_count);
  }

  /// From the rows of `to`, starting at `first`, to one row of `from`.
  ArrayXf distances(const MatrixXf& to, Index first, const MatrixXf& from, Index row) const {
    const ArrayXf weights = 3 * settings.head(feature_count).exp();
    ArrayXf sum = ArrayXf::Zero(to.rows() - first);
    for (Index f = 0; f < feature_count; ++f)
      sum += weights[f] * squared_gaps(to.col(f).tail(sum.size()), from(row, f));
    return sum.sqrt();
  }

  VectorXf covariances(const ArrayXf& distances) const {
    return signal() * (1 + distances) * (-distances).exp() + mean_variance;
  }

  /// Returns the distances between the points, in the lower triangle.
  MatrixXf factorize() {
    const auto n = points.rows();
    MatrixXf apart(n, n);
    factor.setZero(n, n);
    for (Index j = 0; j < n; ++j) {
      const auto column = distances(points, j, points, j);
      apart.col(j).tail(n - j) = column;
      factor.col(j).tail(n - j) = covariances(column);
      factor(j, j) += noise();
    }
    for (Index j = 0; j < n; ++j) {
      auto column = factor.col(j).tail(n - j);
      column.noalias() -= factor.bottomLeftCorner(n - j, j) * factor.row(j).head(j).transpose();
      column /= std::sqrt(std::max(column[0], least_noise));
    }
    return apart;
  }

  /// Multiplies by the inverse of the factor's transpose, from the right.
  void whiten(MatrixXf& rows) const {
    factor.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(rows);
  }

  /// Of the settings' log posterior.
  ArrayXf gradient() {
    const auto n = points.rows();
    const MatrixXf apart = factorize();
    MatrixXf root = MatrixXf::Identity(n, n);
    whiten(root);
    const VectorXf solved = root * VectorXf(root.transpose() * scores);
    ArrayXf sums = ArrayXf::Zero(settings.size());
    for (Index j = 0; j < n; ++j) {
      // The likelihood's slope by each covariance in this column. Those below the diagonal stand
      // for their mirror images too.
      const VectorXf inverse =
          root.bottomRightCorner(n - j, n - j) * root.row(j).tail(n - j).transpose();
      ArrayXf slopes = solved.tail(n - j) * solved[j] - inverse;
      slopes[0] /= 2;
      sums[feature_count + 1] += slopes[0] * (noise() - least_noise);
      const auto distance = apart.col(j).tail(n - j).array();
      slopes *= signal() * (-distance).exp();
      sums[feature_count] += (slopes * (1 + distance)).sum();
      for (Index f = 0; f < feature_count; ++f)
        sums[f] -= 1.5F * (slopes * squared_gaps(points.col(f).tail(n - j), points(j, f))).sum();
    }
    sums.head(feature_count) *= settings.head(feature_count).exp();
    return sums - (settings - prior);
  }

  /// One step of Adam.
  void improve_settings() {
    constexpr float step_size = 0.2F;
    const ArrayXf slope = gradient();
    if (!slope.allFinite()) return;
    momentum = 0.6F * momentum + 0.4F * slope;
    gradient_scale = 0.9F * gradient_scale + 0.1F * slope.square();
    settings += step_size * momentum / (gradient_scale.sqrt() + 0.1F);
  }
};

GaussianProcess::GaussianProcess(const std::vector<float>& shares) {
  constexpr float total_weight = 2;
  constexpr float expected_noise = 0.01F;
  const auto count = static_cast<Index>(shares.size());
  ArrayXf prior(count + 2);
  for (Index f = 0; f < count; ++f) prior[f] = std::log(total_weight * shares[f]);
  prior[count] = 0;
  prior[count + 1] = std::log(expected_noise);
  const ArrayXf zero = ArrayXf::Zero(count + 2);
  state_ = std::make_unique<State>(State{count, prior, prior, zero, zero});
}

GaussianProcess::~GaussianProcess() = default;

void GaussianProcess::fit(const std::vector<float>& points, const std::vector<float>& scores,
                          int steps) {
  auto& s = *state_;
  s.points = s.table(points);
  s.scores = Eigen::Map<const VectorXf>(scores.data(), s.points.rows());
  s.scores.array() -= s.scores.mean();
  s.scores /= std::sqrt(s.scores.squaredNorm() / static_cast<float>(scores.size())) + 1e-9F;
  for (int step = 0; step < steps; ++step) s.improve_settings();
  s.factorize();
}

void GaussianProcess::consider(const std::vector<float>& candidates) {
  auto& s = *state_;
  s.candidates = s.table(candidates);
  s.projections.resize(s.candidates.rows(), s.points.rows());
  for (Index j = 0; j < s.points.rows(); ++j)
    s.projections.col(j) = s.covariances(s.distances(s.candidates, 0, s.points, j));
  s.whiten(s.projections);
  MatrixXf scores = s.scores.transpose();
  s.whiten(scores);
  s.means = s.projections * VectorXf(scores.transpose());
  s.variances = s.signal() + mean_variance - s.projections.rowwise().squaredNorm().array();
  s.supposed.clear();
  s.highest = s.scores.maxCoeff();
}

void GaussianProcess::suppose_tried(std::size_t candidate) {
  auto& s = *state_;
  const auto row = static_cast<Index>(candidate);
  VectorXf shared = s.covariances(s.distances(s.candidates, 0, s.candidates, row));
  shared.noalias() -= s.projections * s.projections.row(row).transpose();
  for (const auto& earlier : s.supposed) shared -= earlier * earlier[row];
  shared /= std::sqrt(std::max(s.variances[row], 0.0F) + s.noise());
  s.variances -= shared.cwiseAbs2();
  s.supposed.push_back(std::move(shared));
  s.highest = std::max(s.highest, s.means[row]);
}

float GaussianProcess::expected_improvement(std::size_t candidate) const {
  using std::numbers::inv_sqrtpi_v;
  using std::numbers::sqrt2_v;
  const auto& s = *state_;
  const auto row = static_cast<Index>(candidate);
  const float deviation = std::sqrt(std::max(s.variances[row], least_noise));
  const float z = (s.means[row] - s.highest) / deviation;
  const float density = std::exp(-z * z / 2) * inv_sqrtpi_v<float> / sqrt2_v<float>;
  return deviation * (density + z * std::erfc(-z / sqrt2_v<float>) / 2);
}

}  // namespace stenciltune::core
