#pragma once

#include "stencil/schedule/group.hpp"

namespace stenciltune::core {

// How a policy lays out a rank's tile that a block sorts. See templates/sorted_tile.cuh.

struct SortedLayout {
  int pitch;
  int rows;  ///< Those of all planes.
  int entry_bytes;
  int mask_bytes;

  int cells() const { return pitch * rows; }
  /// A power of two.
  int entries() const;
  int shared_bytes() const { return entries() * entry_bytes + mask_bytes; }
};
SortedLayout sorted_layout_of(const Group& group, const Policy& policy);

/// Whether the window is a rank whose keys are short enough, and fit for one row of a warp's cells.
bool suits_sorted_tile(const Group& group);
/// Sets the block and the tile, as near to those wished as fits.
void fit_sorted_tile(const Group& group, const Policy& wished, Policy& policy);
/// Those that fill each power of two of entries.
std::vector<Policy> full_sorted_tiles(const Group& group);

}  // namespace stenciltune::core
