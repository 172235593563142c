#pragma once

#include <vector>

#include "problem/problem.hpp"
#include "stencil/schedule/demand.hpp"

namespace stenciltune::core {

/// What a simple formula gives for a quantity, and the features that a network corrects it by.
struct Guess {
  double rough;
  std::vector<float> features;
};

/// What the cost model knows of one kernel. After a change here, run `bench/cost_model/fit.py`.
class KernelFeatures {
 public:
  KernelFeatures(const Group& group, const Policy& policy);

  Guess registers() const;
  Guess compile_seconds() const;
  /// Microseconds a step. `launch` may differ from the kernel's policy in what leaves its source
  /// the same, such as the strip's length.
  Guess time(const Policy& launch, double registers, const Gpu& gpu, const Job& job) const;

 private:
  const Group& group_;
  Tiling tiling_;
  Demand demand_;
  int most_registers_;
  double instructions_;  ///< A warp's, for one tile.
  std::vector<float> features_;
};

}  // namespace stenciltune::core
