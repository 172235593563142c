#pragma once

#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// Computes each node as soon as a thread that walks along `axis` has loaded its last slice, and
/// carries it to its users through `previous` nodes. The work that neighbouring cells do on one
/// slice then becomes one node. No operation changes, so neither do the bits.
Graph retime(const Graph& graph, std::size_t axis, bool may_join_late = true);

}  // namespace stenciltune::core
