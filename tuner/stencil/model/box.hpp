#pragma once

#include <algorithm>
#include <array>
#include <optional>

namespace stenciltune::core {

/// A read's offset in pixels: x, y, z.
using Offset = std::array<int, 3>;

/// A bounding box of offsets.
struct Box {
  Offset low = {};
  Offset high = {};

  bool is_origin() const { return low == Offset{} && high == Offset{}; }
  int span(std::size_t axis) const { return high[axis] - low[axis] + 1; }
};

/// The box around every sum of an offset from each.
inline Box operator+(const Box& a, const Box& b) {
  Box sum;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sum.low[axis] = a.low[axis] + b.low[axis];
    sum.high[axis] = a.high[axis] + b.high[axis];
  }
  return sum;
}

inline Box hull(const std::optional<Box>& a, const Box& b) {
  auto both = a.value_or(b);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    both.low[axis] = std::min(both.low[axis], b.low[axis]);
    both.high[axis] = std::max(both.high[axis], b.high[axis]);
  }
  return both;
}

}  // namespace stenciltune::core
