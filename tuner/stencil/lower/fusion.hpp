#pragma once

#include <span>

#include "stencil/lower/lowering.hpp"

namespace stenciltune::core {

/// How a level is connected inside a kernel, whose windows are on its inputs and then on stages.
struct Wiring {
  std::vector<int> windows;    ///< For each of the level's inputs.
  std::vector<int> fills;      ///< For each of its outputs, a window or -1.
  std::vector<int> stores;     ///< Likewise, one of the kernel's outputs or -1.
  std::vector<int> looked_up;  ///< For each image that the level looks up, the kernel's.
};

struct FusedLevel {
  const std::map<int, Box>& reads;  ///< Of each input, as they were written.
  const Lowered& form;
  const Wiring& wiring;
};

/// Where the levels of a kernel are, relative to the cell of the last one. All is for one step.
struct Fusion {
  Windows windows;
  std::vector<int> ahead;  ///< For each level, along the walk.
  int lead = 0;            ///< Of a step over the next.
  /// The cells at the low and the high end of a warp or block whose results are not right.
  Offset stale_before = {};
  Offset stale_after = {};
  /// How far from a cell an edge needs care. On an axis where none does, `low` is above `high`.
  Box watched;
};

/// `outside` has the kernel's inputs and outputs, and `images` has one for each window. With
/// `repeats`, steps are fused too.
Fusion lay_out_fusion(const Stencil& outside, std::span<const ImageSpec> images,
                      std::span<const FusedLevel> levels, bool repeats);

}  // namespace stenciltune::core
