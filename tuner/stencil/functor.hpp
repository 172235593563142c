#pragma once

#include <string>
#include <vector>

#include "stencil/stencil.hpp"

namespace stenciltune::core {

struct Functor {
  std::string text;          ///< The `Carry` struct and the `compute` function.
  std::vector<bool> paired;  ///< For each output, whether it is written as a `Pair`.
};

/// Prints a lowered graph as CUDA. No name or string from the config appears in it.
Functor print_functor(const Stencil& stencil, const Graph& graph, bool pack_lanes);

}  // namespace stenciltune::core
