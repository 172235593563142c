// A rank runs the ordinary job on its own cells, which gets those near a neighbour wrong. Each such
// rim is computed again by a small job of its own, on a copy that has the neighbours' cells too.
#pragma once

#include "grid/split.hpp"
#include "stencil/lower/part.hpp"

namespace stenciltune::core {

/// One interval of an axis, or where that would wrap, the two at the axis's ends. Held side by side
/// in their own order, those keep the grid's edges as their own, and so every border.
using Cover = std::vector<Interval>;

/// The cells that one job holds, and those of them that it gets right.
struct Frame {
  std::array<Cover, 3> held;
  Region right;  ///< It may be empty.

  Size size() const;
  /// Where a cell of the grid is in its images.
  host::Extent place_of(const Region& cells) const;
  PartPlacement placement(const host::Extent& whole) const;
};

/// For this many steps between exchanges: the frame of a rank's own cells, and then its rims.
std::vector<Frame> frames_of(const Split& split, int rank, int steps);

/// Cells of an input that one rank gives to a rim of another, or of its own.
struct Transfer {
  std::size_t frame;
  std::size_t input;
  Region cells;
};

std::vector<Transfer> transfers_between(const Stencil& stencil, const Split& split, int giver,
                                        int taker, int steps);

}  // namespace stenciltune::core
