#pragma once

#include <array>

#include "cuda/gpu.hpp"
#include "problem/workload.hpp"
#include "t1/argument.hpp"

namespace stenciltune::core {

/// A kernel's grid, block and dynamic shared memory, in either dialect.
class LaunchShape {
 public:
  /// The grid divides `ProblemSize` if `covers_problem_size`, and else is `GlobalSize`.
  LaunchShape(const Field& section, bool covers_problem_size,
              const std::vector<Parameter>& parameters, const std::vector<UserArgument>& arguments);

  /// Whether a section has any key for a grid or a block.
  static bool is_given_in(const Field& section);

  /// All that it is computed from.
  std::vector<const Formula*> formulas() const;
  /// With no arguments. Refuses one that the GPU cannot run.
  Launch launch(const Extents& extents, const Configuration& configuration, const Gpu& gpu) const;

 private:
  struct Axis {
    std::optional<Formula> block;
    std::optional<Formula> global;
    std::vector<Formula> divisors;
  };
  struct SharedArray {
    Formula elements;
    std::int64_t element_bytes;
  };

  std::int64_t block_along(std::size_t axis, const Extents& extents,
                           const Configuration& configuration) const;
  std::int64_t grid_along(std::size_t axis, std::int64_t block, const Extents& extents,
                          const Configuration& configuration) const;

  Field section_;
  bool covers_problem_size_;
  bool has_local_size_;
  bool counts_threads_ = false;  ///< Whether `GlobalSize` does, rather than blocks.
  std::array<Axis, 3> axes_;
  std::vector<SharedArray> shared_;
};

/// Kernel Tuner's names for a block's extents.
inline constexpr std::array<const char*, 3> block_size_names{"block_size_x", "block_size_y",
                                                             "block_size_z"};

}  // namespace stenciltune::core
