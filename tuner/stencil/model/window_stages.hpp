#pragma once

#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// Makes each wide window a stage of its own, at its term's scale, which its users read.
/// The images must have their borders.
void make_stages_of_windows(Stencil& stencil);

/// Null unless it is such a stage.
inline const WideWindow* window_of(const Stage& stage) {
  return stage.graph[stage.graph.results.front()].window.get();
}

bool has_wide_windows(const Stencil& stencil);

/// Of a sum, for each of its cells in turn. The arguments are those of `stencil`.
std::vector<NodeId> weights_of(Graph& graph, const Node& wide, const Stencil& stencil);
/// `sum` and one more product, as a weighted window adds it.
NodeId with_product(Graph& graph, const WideWindow& window, NodeId weight, NodeId term, NodeId sum);

}  // namespace stenciltune::core
