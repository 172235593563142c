#pragma once

#include "support/dice.hpp"

namespace stenciltune::core {

struct StencilKind {
  bool has_stages = false;
  /// Channels, layouts, scales and axes of each image's own, tables and reductions.
  bool has_shapes = false;
  bool is_solver_in_3d = false;  ///< If not, it may still be one by chance.
  /// In 3D, with inputs of 4 or 8 bytes.
  bool suits_shared_queue = false;
};

/// A config's text. It may be one that is rightly refused, such as a shift of a float.
std::string random_stencil(Dice& dice, StencilKind kind);

}  // namespace stenciltune::core
