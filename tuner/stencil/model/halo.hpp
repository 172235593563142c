#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// What one step on a part of a grid needs along one axis, in the job's cells. A mirror can send a
/// read either way, so both sides need the same.
struct AxisHalo {
  std::int64_t depth = 0;
  std::vector<std::int64_t> of_input = {};
  std::int64_t multiple = 1;
  /// Images, for messages: the coarsest, one that wraps, and one that does not. Each may be empty.
  std::string coarsest = {};
  std::string wrapping = {};
  std::string bordered = {};

  bool wraps() const { return !wrapping.empty(); }
  /// Refuses a cut at this cell, or a wrap at this extent, that would split a pixel.
  void check_cut(std::size_t axis, std::int64_t cell) const;
};

using Halos = std::array<AxisHalo, 3>;
Halos halos_of(const Stencil& stencil);

}  // namespace stenciltune::core
