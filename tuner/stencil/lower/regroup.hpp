#pragma once

#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// Regroups integer sums, and minima and maxima, so that the terms of each slice along `axis` are
/// combined first, and alike slices in the same way. These give the same bits in any order.
Graph regroup_by_slice(const Graph& graph, std::size_t axis);

}  // namespace stenciltune::core
