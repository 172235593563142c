// A part of a grid that is too large for one GPU. Arrays of three are in x, y and z, and count the
// job's cells.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stenciltune/size.hpp>

namespace stenciltune {

struct GridHalo {
  std::size_t struct_size = sizeof(GridHalo);  ///< Leave it: it lets later releases add members.
  /// On each side where a part has a neighbour. Corners count too.
  std::array<std::int64_t, 3> depth = {};
  /// Parts and halos start on multiples of this, so that every `Scale` has whole pixels.
  std::array<std::int64_t, 3> multiple = {};
  /// Whether the parts at the grid's two ends are neighbours.
  std::array<bool, 3> wraps = {};
};

/// Where a launch's views lie. They hold `before`, the part's own cells, and `after`.
struct GridPart {
  std::size_t struct_size = sizeof(GridPart);  ///< Leave it: it lets later releases add members.
  Size whole = {};
  std::array<std::int64_t, 3> first = {};  ///< Of its own cells, in the whole grid.
  /// The depths of its halos. There is none at an edge of the grid, unless that wraps.
  std::array<std::int64_t, 3> before = {};
  std::array<std::int64_t, 3> after = {};
};

/// How a grid is split among ranks. A member that is 0 takes its default.
struct GridOptions {
  std::size_t struct_size = sizeof(GridOptions);  ///< Leave it: it lets later releases add members.
  /// Their counts along each axis. Default: so that the least is computed twice.
  std::array<int, 3> ranks = {};
  /// Default: the tuned number, or else as many as the kernels fuse.
  int steps_between_exchanges = 0;
  int channels = 0;
  int steps = 0;  ///< Those that tuning is for, and that a run takes unless it gives others.
};

/// One part's share in one step of a reduction. See `Stencil::combine`.
struct PartialTotal {
  std::array<std::uint64_t, 8> words;
};

}  // namespace stenciltune
