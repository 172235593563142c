#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace stenciltune::core {

/// Predicts a score, and how sure that is, from the scores of points with similar features. Its
/// kernel is Matérn 3/2 with a fitted weight for each feature. Tables of points are laid out as
/// `Features::of` gives them.
class GaussianProcess {
 public:
  /// `shares` are the features' expected weights, relative to each other.
  explicit GaussianProcess(const std::vector<float>& shares);
  ~GaussianProcess();
  GaussianProcess(const GaussianProcess&) = delete;
  GaussianProcess& operator=(const GaussianProcess&) = delete;

  /// Takes these points in place of earlier ones, and moves the weights `steps` steps further
  /// towards the likeliest.
  void fit(const std::vector<float>& points, const std::vector<float>& scores, int steps);

  /// The candidates are also those that `suppose_tried` and `expected_improvement` then refer to.
  void consider(const std::vector<float>& candidates);
  /// Lowers the uncertainty around a candidate as its result will, so that a batch spreads out.
  void suppose_tried(std::size_t candidate);
  /// On the highest score so far.
  float expected_improvement(std::size_t candidate) const;

 private:
  struct State;  // Keeps Eigen, which is slow to compile, in one file.
  std::unique_ptr<State> state_;
};

}  // namespace stenciltune::core
