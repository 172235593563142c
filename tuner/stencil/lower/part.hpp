#pragma once

#include <map>

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Where a launch lies in the whole grid along one axis, in the job's cells.
struct AxisPlacement {
  std::int64_t whole = 1;
  std::int64_t origin =
      0;  ///< Of its first cell. Where the axis wraps, cells may lie past the ends.
  /// From its cell `cut` on, it leaves out `skip` of the grid's.
  std::int64_t cut = 0;
  std::int64_t skip = 0;
  /// Of its own cells, those that reductions count.
  std::int64_t first_counted = 0;
  std::int64_t end_counted = 0;
};
using PartPlacement = std::array<AxisPlacement, 3>;

/// The stencil for a part of a grid: its coordinates are the whole grid's, and its reductions leave
/// out the halos. It takes the placement as one more argument, if it has any of those.
Stencil as_part(Stencil stencil);

using ArgumentValues = std::map<std::string, std::vector<double>>;
/// A launch's arguments for such a stencil.
ArgumentValues with_placement(const Stencil& part, const PartPlacement& placement,
                              ArgumentValues given);

}  // namespace stenciltune::core
