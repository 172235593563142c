#pragma once

#include "problem/problem.hpp"

namespace stenciltune::core {

class StencilProblem;

/// One job of a problem on one GPU, whose configurations are to be explained.
struct Subject {
  const Problem& problem;
  Job job;
  Gpu gpu;

  /// Null for a user's own kernel.
  const StencilProblem* stencil() const;

  /// `winner` with a user's settings. Those that give a stencil's `tile_size_x`, `load_bytes` and
  /// `store_bytes` spell a kernel out, and take from the winner only how it does its arithmetic.
  Configuration with_user_settings(const Configuration& winner,
                                   const Configuration& settings) const;
  /// `base`, which was made from `settings`, with `changes`. A setting that had to be narrowed for
  /// `base` gets its chance again, and one that the changes rule out gives way.
  Configuration varied(const Configuration& base, const Configuration& settings,
                       const Configuration& changes) const;
  /// The values that a search would try. Refuses an unknown name.
  std::vector<ParameterValue> values_of(const std::string& parameter) const;
};

/// The parameters of `to` whose values are not those of `from`.
Configuration differences(const Configuration& from, const Configuration& to);

}  // namespace stenciltune::core
