#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Adds the nodes of `from` to `into`, with `replace(read)` for each read of an image or a table.
/// Returns its results.
std::vector<NodeId> splice(Graph& into, const Graph& from,
                           const std::function<NodeId(const Node&)>& replace);

/// Whether a graph can round a stage's result to its type, so that no image has to.
bool converts_in_graph(const Stage& stage, ElementType compute_type);
/// What a read finds where such a stage has the result `value`.
NodeId converted(Graph& graph, NodeId value, ElementType type);

}  // namespace stenciltune::core
