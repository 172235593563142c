#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

struct AdjointRequest {
  std::vector<std::string> wanted;  ///< Inputs and arguments.
  std::vector<std::string> seeded;  ///< The float outputs and reductions that a loss depends on.
  Size size;                        ///< Of the job. Extents past `wide_extent` are all alike.
};

/// Programs that take the derivatives of a loss by one step's results to those by what it read.
///
/// Each takes the stencil's inputs, the derivative by each seeded output, and then its tables.
/// After the stencil's arguments come the derivative by each seeded reduction, and for an extreme
/// also its value.
struct Adjoint {
  /// Their results, in turn, are the derivative by each wanted input, and then by each element of
  /// each wanted argument. That of an input has all axes, and is still to be summed along any that
  /// the input lacks.
  std::vector<Stencil> programs;
  /// If an extreme is seeded: how many terms attain each, by which its derivative is to be divided.
  std::optional<Stencil> ties;
};

/// Refuses what has no gradient, and names the operation.
Adjoint adjoint_of(const Stencil& stencil, const AdjointRequest& request);

/// The extent of a job from which on the adjoint no longer depends on it.
std::int64_t wide_extent(const Stencil& stencil);

}  // namespace stenciltune::core
