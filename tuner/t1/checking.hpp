#pragma once

#include <optional>

namespace stenciltune::core {

/// What a caller may set of how a user's own kernel is validated. A stencil is always exact.
struct Checking {
  bool is_off = false;
  std::optional<double> absolute_tolerance = {};
  std::optional<double> relative_tolerance = {};
};

}  // namespace stenciltune::core
