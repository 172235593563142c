#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "stencil/model/box.hpp"
#include "templates/wide_geometry.cuh"

namespace stenciltune::core {

using kernel::Fold;

/// What a warp can hold of a running sum.
inline constexpr int most_running_width = 257;
inline constexpr int most_running_channels = 4;

/// Cells that follow each other along a window's axis.
struct Stretch {
  Offset first;
  int length;

  bool operator==(const Stretch&) const = default;
};

/// A window that is not written out cell by cell.
struct WideWindow {
  Fold fold;
  /// The axis of its runs: x, unless all its cells lie on one line along another, or a float sum
  /// takes them in that order.
  std::size_t axis = 0;
  std::vector<Stretch> runs = {};  ///< In row-major order, or else in a float sum's own.
  /// One for each cell. If there are none, they are an argument's, or else all 1.
  std::vector<double> weights = {};
  int argument = -1;
  int first_element = 0;
  bool rounds_products = false;  ///< As `*` and `+` do, where `correlate` fuses them.

  int cell_count() const;
  Box box() const;
  bool is_box() const;
  std::string text() const;
  bool operator==(const WideWindow&) const = default;
};

/// `cells` are distinct, and in the order of its runs.
WideWindow window_over(Fold fold, std::span<const Offset> cells);

/// Whether `a` comes first in row-major order.
inline bool precedes(const Offset& a, const Offset& b) {
  return Offset{a[2], a[1], a[0]} < Offset{b[2], b[1], b[0]};
}

std::vector<Offset> cells_of(std::span<const Stretch> runs, std::size_t axis);
Box box_of(const Stretch& run, std::size_t axis);

/// The cells that a window along x gains, and those that it loses, when it has moved on by a row.
struct WindowEdges {
  std::vector<Stretch> entering;
  std::vector<Stretch> leaving;
};
WindowEdges edges_of(const WideWindow& window);

}  // namespace stenciltune::core
