#pragma once

#include "stencil/model/graph.hpp"

namespace stenciltune::core {

/// Adds the nodes of `from` to `into`, with `replace(node)` for each read, coordinate and item of a
/// table. It folds the integers and choices that become constant, `x % 2` among them where that is
/// known. Ranges narrow with them. Returns the results.
std::vector<NodeId> specialize(Graph& into, const Graph& from,
                               const std::function<NodeId(Node)>& replace);

}  // namespace stenciltune::core
