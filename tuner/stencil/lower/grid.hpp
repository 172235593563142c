#pragma once

#include "stencil/lower/levels.hpp"

namespace stenciltune::core {

/// Lays one grid of cells over a level's images, whatever their channels and scales. Each of its
/// inputs and outputs is then some rows of an image, with a `Sampling`. A read's offset counts
/// cells, and its `channel` is the element in that cell. An output has a result for each element.
///
/// The grid has the scale of the results, or half of it where that makes a coarser image or a
/// pattern of period 2 the same for every cell. What does not line up with it is gathered.
Level on_grid(const Level& level);

}  // namespace stenciltune::core
