#pragma once

#include <optional>
#include <vector>

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// What a thread must hold in each of its windows: one for each input, then any for late halos.
struct Windows {
  std::vector<Box> reads;
  std::vector<std::optional<Box>> halo_reads;  ///< Those from other columns.
  std::vector<std::optional<Box>> side_reads;  ///< Those from other rows across the walk.
  /// The slices that a thread computes before its first, to fill its history and carries.
  int warm_up = 0;
};

/// A stencil's graph in the form that is printed, and what that form costs.
struct Lowered {
  Graph graph;
  Windows windows;
  int operations = 0;       ///< A cell.
  int real_operations = 0;  ///< The additions and multiplications among them.
  /// What a column's first cell takes beyond `operations`, to build up its carries.
  std::int64_t warm_up_operations = 0;
  int carried_words = 0;  ///< Registers that a cell hands to the next.
  bool is_retimed = false;
  int packed_operations = 0;  ///< Those that can serve two cells at once.
  int slow_operations = 0;    ///< Those that take many instructions.
  int long_operations = 0;    ///< Those on values of 64 bits, but for `real_operations`.
};

/// With `share_partials`, work that neighbouring cells along the walk have in common is done once.
Lowered lower(const Stencil& stencil, bool share_partials);

/// The `direct` form, with second windows for the halos of stars. Empty if it has none.
std::optional<Lowered> lower_with_late_halos(const Stencil& stencil, const Lowered& direct);

}  // namespace stenciltune::core
