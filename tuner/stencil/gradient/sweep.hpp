#pragma once

#include "stencil/gradient/derivatives.hpp"
#include "stencil/gradient/filters.hpp"

namespace stenciltune::core {

/// The derivative by a filter's result, at the cell that applies the filter.
struct FilterUse {
  NodeId derivative;
  int image;
  int channel;
  Filter filter;
};

/// The derivatives by what one cell reads.
struct Sweep {
  std::vector<FilterUse> filters;
  std::map<std::pair<int, int>, NodeId> arguments;  ///< By argument and element.
  std::string jump;  ///< The first operation at which a wanted derivative ends, if any.
};

/// The chain rule for one cell, from the nodes that have `seeds` back to the reads and arguments
/// that are `wanted`. Reads stay together in filters wherever that leaves fewer derivatives that
/// other cells need, since each of those becomes a stage.
Sweep sweep_back(const Algebra& algebra, const std::vector<std::pair<NodeId, Derivative>>& seeds,
                 const std::function<bool(const Node&)>& wanted);

}  // namespace stenciltune::core
