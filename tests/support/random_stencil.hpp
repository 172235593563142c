#pragma once

#include "support/dice.hpp"

namespace stenciltune::core {

/// A config's text. It may be one that is rightly refused, such as a shift of a float.
/// `has_shapes` adds channels, layouts, scales and axes of each image's own, tables and reductions.
std::string random_stencil(Dice& dice, bool has_stages, bool has_shapes);

}  // namespace stenciltune::core
