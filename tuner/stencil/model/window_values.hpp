#pragma once

#include "stencil/model/arithmetic.hpp"
#include "stencil/model/stencil.hpp"

namespace stenciltune::core {

/// The term at a cell, which may be outside the image. `values` has room for the term's graph.
using TermAt = std::function<Scalar(const Cell&, std::span<Scalar> values)>;

/// Calls `store` with a wide window's value at each cell of an image. Several threads may call
/// both functions at once.
void fold_windows(const Stencil& stencil, const Node& node, const Cell& extent, NodeId term_nodes,
                  const TermAt& term_at, const std::function<void(const Cell&, Scalar)>& store);

/// What that takes a cell, in evaluations of a node.
double work_of(const WideWindow& window);

}  // namespace stenciltune::core
